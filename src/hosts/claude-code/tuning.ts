import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { managedSettings } from '../../system/claude-settings.js';
import { readIfPresent } from '../../system/read-text.js';
import type { Setup } from '../installer.js';
import type { Control, Controls, Lifetime, Present, ToolsControl } from '../tuning.js';
import { serverKey } from './base-context.js';
import { claudeCodeInstaller } from './installer.js';
import { settingsFiles } from './settings.js';

interface Settings {
  env?: Record<string, unknown>;
  autoCompactWindow?: unknown;
  autoCompactEnabled?: unknown;
  modelSettings?: Record<string, { autoCompactWindow?: unknown } | null>;
  promptCacheTtl?: unknown;
  subagentPromptCacheTtl?: unknown;
  bashOutputMaxChars?: unknown;
  permissions?: { deny?: unknown };
  disableWorkflows?: unknown;
  disabledMcpjsonServers?: unknown;
  skillOverrides?: Record<string, unknown>;
  mcpServers?: object;
}

const [DEFAULT_WINDOW, SMALL_WINDOW, LEAST_WINDOW] = [400_000, 200_000, 100_000];
const CHARACTERS_PER_TOKEN = 4;
const READ_CAP = 'CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS';
/** As Claude Code 2.1.358 sends them. */
const OPTIONAL_TOOLS = { Workflow: 5774, ScheduleWakeup: 4706, ReportFindings: 2515, ListAgents: 1974 };
/** Without it, its text goes into the definition of `Workflow`, which grows by 18 KB. */
const NEEDED_SKILL = 'workflow-authoring';

const file = claudeCodeInstaller.hookFile;
const read = (path: string): Settings => Object(parse(readIfPresent(path) ?? ''));
const isOn = (value: string | undefined): boolean => /^(1|true|yes|on)$/i.test(value ?? '');

/** The settings that count here, strongest first. */
class Layers {
  readonly all: { file: string; settings: Settings; outranks: boolean; isOwn: boolean }[];

  constructor(readonly setup: Setup) {
    const own = file(setup);
    const files = setup.scope === 'user' ? [...managedSettings(), own] : settingsFiles(setup.root, setup.env);
    this.all = files.map((each, index) => ({
      file: each,
      settings: read(each),
      outranks: index < files.indexOf(own),
      isOwn: each === own,
    }));
  }

  variable(name: string): string | undefined {
    const set = this.all.map(({ settings }) => settings.env?.[name]).find((value) => value !== undefined);
    return String(set ?? this.setup.env[name] ?? '') || undefined;
  }

  setting(key: keyof Settings): Present<unknown> {
    const layer = this.all.find(({ settings }) => settings[key] !== undefined);
    return { value: layer?.settings[key], overriddenBy: layer?.outranks ? `${key} in ${layer.file}` : undefined };
  }

  listed(pick: (settings: Settings) => unknown): unknown[] {
    return this.all.flatMap(({ settings }) => pick(settings) ?? []);
  }
}

function presentWindow(setup: Setup): Present<number> {
  const layers = new Layers(setup);
  const most = isOn(layers.variable('CLAUDE_CODE_DISABLE_1M_CONTEXT')) ? SMALL_WINDOW : Infinity;
  const off = ['DISABLE_AUTO_COMPACT', 'DISABLE_COMPACT'].find((name) => isOn(layers.variable(name)));
  if (off || layers.setting('autoCompactEnabled').value === false)
    return { value: Infinity, overriddenBy: off ?? 'autoCompactEnabled: false' };

  const named = 'CLAUDE_CODE_AUTO_COMPACT_WINDOW';
  const forced = Number(layers.variable(named));
  if (forced > 0) return { value: Math.min(Math.max(forced, LEAST_WINDOW), most), overriddenBy: named };
  const share = ['CLAUDE_AUTOCOMPACT_PCT_OVERRIDE'].find((name) => layers.variable(name));
  const valid = (value: unknown): value is number => typeof value === 'number' && value >= LEAST_WINDOW;
  for (const { file, settings, outranks, isOwn } of layers.all) {
    const ofModels = Object.values(settings.modelSettings ?? {}).map((model) => model?.autoCompactWindow);
    const byModel = ofModels.some(valid);
    const windows = (byModel ? ofModels : [settings.autoCompactWindow]).filter(valid);
    if (windows.length === 0) continue;
    const where = `${byModel ? "a model's " : ''}autoCompactWindow in ${file}`;
    return { value: Math.min(...windows, most), overriddenBy: outranks || (isOwn && byModel) ? where : share };
  }
  return { value: Math.min(DEFAULT_WINDOW, most), overriddenBy: share };
}

function cacheControl(
  key: keyof Settings,
  variable: string,
  byDefault: Lifetime | null,
): Control<Lifetime, Lifetime | null> {
  const lifetime = (value: unknown): Lifetime | null => (value === '5m' || value === '1h' ? value : null);
  return {
    present(setup) {
      const layers = new Layers(setup);
      const named = lifetime(layers.variable(variable));
      if (isOn(layers.variable('FORCE_PROMPT_CACHING_5M')))
        return { value: '5m', overriddenBy: 'FORCE_PROMPT_CACHING_5M' };
      if (named) return { value: named, overriddenBy: variable };
      if (isOn(layers.variable('ENABLE_PROMPT_CACHING_1H')))
        return { value: '1h', overriddenBy: 'ENABLE_PROMPT_CACHING_1H' };
      const { value, overriddenBy } = layers.setting(key);
      return { value: lifetime(value) ?? byDefault, overriddenBy };
    },
    edits: (value) => [{ path: [key], value }],
  };
}

const remover: ToolsControl['remover'] = (setup) => {
  const layers = new Layers(setup);
  const denied = layers.listed(({ permissions }) => permissions?.deny);
  if (layers.setting('disableWorkflows').value === true) denied.push('Workflow');
  const disabled = layers.listed(({ disabledMcpjsonServers }) => disabledMcpjsonServers).map(String);
  const overridden = layers.listed(({ skillOverrides }) => Object.keys(skillOverrides ?? {}));
  const shared = setup.scope === 'user' ? [] : Object.keys(read(join(setup.root, '.mcp.json')).mcpServers ?? {});
  const deny = (rule: string) => ({ path: ['permissions', 'deny'], add: rule });

  return (kind, name) => {
    if (kind === 'tool')
      return Object.hasOwn(OPTIONAL_TOOLS, name) && !denied.includes(name) ? { edit: deny(name), takes: [kind] } : null;
    if (kind === 'skill') {
      // A plugin's skills take no override.
      if (name.includes(':') || name === NEEDED_SKILL || overridden.includes(name)) return null;
      return { edit: { path: ['skillOverrides', name], value: 'user-invocable-only' }, takes: [kind] };
    }
    if (kind !== 'mcp' || /^(plugin_waybill_)?waybill$/.test(name)) return null;
    if (denied.includes(`mcp__${name}`) || disabled.some((each) => serverKey(each) === name)) return null;
    const server = shared.find((each) => serverKey(each) === name);
    // A server that is only denied still starts, and its instructions stay.
    return server
      ? { edit: { path: ['disabledMcpjsonServers'], add: server }, takes: [kind, 'mcp-notes'] }
      : { edit: deny(`mcp__${name}`), takes: [kind] };
  };
};

export const claudeCodeControls: Controls = {
  file,
  window: {
    safe: [250_000, 200_000],
    margin: 33_000,
    keeps: 0,
    onlyAtPrompts: false,
    present: presentWindow,
    edits: (value) => [{ path: ['autoCompactWindow'], value }],
  },
  cache: {
    controller: cacheControl('promptCacheTtl', 'CLAUDE_CODE_PROMPT_CACHE_TTL', null),
    worker: cacheControl('subagentPromptCacheTtl', 'CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL', '5m'),
  },
  tools: { optional: OPTIONAL_TOOLS, seldomNeeded: true, remover },
  output: {
    capped: /^(Read|Bash|mcp__.*)$/,
    present(setup) {
      const layers = new Layers(setup);
      return {
        value: Number(layers.variable(READ_CAP)) || null,
        overriddenBy: layers.setting('bashOutputMaxChars').overriddenBy,
      };
    },
    edits: (tokens) => [
      { path: ['bashOutputMaxChars'], value: tokens * CHARACTERS_PER_TOKEN },
      ...[READ_CAP, 'MAX_MCP_OUTPUT_TOKENS'].map((name) => ({ path: ['env', name], value: String(tokens) })),
    ],
  },
  nextStep: () => 'Start a new Claude Code session.',
};
