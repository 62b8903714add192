// The model and the effort that a spawn would run on with no gate: its role's, the one it names, the default for subagents, or its caller's.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fitEffort, USUAL_EFFORT } from '../../core/effort.js';
import type { Call } from '../../dispatch/subagent/call.js';
import type { Environment } from '../../system/home.js';
import { lastRecordsWith } from '../../system/json-lines.js';
import { parseLine, readLines } from '../../system/lines.js';
import { listFolder } from '../../system/list-folder.js';
import { ancestorsInProject, mainCheckout, projectRoot } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import { type CodexConfig, codexHome, parseConfig, readConfig } from './config.js';
import { inputText, type Payload } from './hook-payload.js';

export interface SpawnSettings {
  /** What the role's own file sets, which no call can change. */
  pinned?: string;
  pinnedEffort?: string;
  /** From `[agents]`. */
  model?: string;
  effort?: string;
}

interface Layer {
  folder: string;
  agents: Record<string, unknown>;
}

interface TurnRecord {
  payload?: { effort?: unknown };
}

const SYSTEM_FOLDER = '/etc/codex';
const TURN = '"type":"turn_context"';
const TYPE_WITHIN_BYTES = 200;

const stringOf = (value: unknown): string | undefined => (typeof value === 'string' && value) || undefined;
const readToml = (file: string): CodexConfig => parseConfig(readIfPresent(file) ?? '', file);

export function spawnSettings(role: string, cwd: string, env: Environment): SpawnSettings {
  const layers = layersOf(cwd, env);
  const first = (key: string): string | undefined => layers.map(({ agents }) => stringOf(agents[key])).find(Boolean);
  const own = layers.map((layer) => roleIn(layer, role)).find(Boolean);
  return {
    pinned: stringOf(own?.model),
    pinnedEffort: stringOf(own?.model_reasoning_effort),
    model: first('default_subagent_model'),
    effort: first('default_subagent_reasoning_effort'),
  };
}

/** A spawn that names a model and no effort gets that model's default, and not its caller's effort. */
export function askedEffort(
  payload: Payload,
  settings: SpawnSettings,
): Pick<Call, 'effort' | 'effortPinned' | 'effortOn'> {
  const named = inputText(payload, 'reasoning_effort') ?? settings.effort;
  const inherits = !(inputText(payload, 'model') ?? settings.model);
  const effort = settings.pinnedEffort ?? named ?? (inherits ? callersEffort(payload) : null);
  return {
    effort,
    effortPinned: settings.pinnedEffort !== undefined,
    effortOn(model, isRaised) {
      // Work that a rule moves up is not to think less for it.
      if (!named) return isRaised && !settings.pinnedEffort ? fitEffort('codex', model, effort ?? USUAL_EFFORT) : null;
      // A spawn fails if its model lacks its effort.
      const fitted = fitEffort('codex', model, named);
      return fitted === named ? null : fitted;
    },
  };
}

/** Each turn opens with its settings, which a long turn leaves far from the log's end. */
function callersEffort({ transcript_path: log }: Payload): string | null {
  let turn = lastRecordsWith<TurnRecord>(log, TURN).at(-1);
  if (!turn && log && existsSync(log)) {
    readLines(log, {
      line(bytes, start, end) {
        if (bytes.subarray(start, Math.min(end, start + TYPE_WITHIN_BYTES)).includes(TURN))
          turn = parseLine<TurnRecord>(bytes, start, end) ?? turn;
      },
    });
  }
  return stringOf(turn?.payload?.effort) ?? null;
}

/** The first that sets a key wins. */
function layersOf(cwd: string, env: Environment): Layer[] {
  const home = codexHome(env);
  const line = commandLine(env.WAYBILL_HOST_PID);
  const flagged = [...line.matchAll(/\s(?:-c|--config)[= ]?agents\.(default_subagent_\w+) ?= ?["']?([^\s"']+)/g)];
  const profile = /\s(?:-p|--profile)[= ]([\w.-]+)/.exec(line)?.[1];
  const user = readConfig(home);
  const projects = (user.projects ?? {}) as Record<string, { trust_level?: string } | undefined>;
  const root = projectRoot(cwd);
  const trust = [cwd, root, mainCheckout(root)].map((folder) => projects[folder]?.trust_level).find(Boolean);
  const files = [
    ...(trust === 'trusted' ? ancestorsInProject(cwd).map((folder) => join(folder, '.codex/config.toml')) : []),
    ...(profile ? [join(home, `${profile}.config.toml`)] : []),
    join(home, 'config.toml'),
    join(SYSTEM_FOLDER, 'config.toml'),
  ];
  return [
    { folder: '', agents: Object.fromEntries(flagged.map(([, key, value]) => [key, value])) },
    ...files.map((file) => ({ folder: dirname(file), agents: Object(readToml(file).agents) })),
  ];
}

function commandLine(pid: string | undefined): string {
  if (!Number(pid)) return '';
  if (process.platform === 'linux') return (readIfPresent(`/proc/${Number(pid)}/cmdline`) ?? '').replaceAll('\0', ' ');
  return execFileSync('/bin/ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' });
}

/** A role is declared in `[agents.NAME]`, or by a file of its own in `agents/`. */
function roleIn({ folder, agents }: Layer, role: string): CodexConfig | undefined {
  if (!folder) return undefined;
  const declared = stringOf(Object(agents[role]).config_file);
  return declared
    ? readRole(resolve(folder, declared))
    : listFolder(join(folder, 'agents'))
        .filter((file) => file.endsWith('.toml'))
        .map(readRole)
        .find((config) => config?.name === role);
}

/** Codex passes over a role whose file is broken. */
function readRole(file: string): CodexConfig | undefined {
  try {
    return readToml(file);
  } catch {
    return undefined;
  }
}
