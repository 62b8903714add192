import { statSync } from 'node:fs';
import { simpleCommands, wordsOf } from '../core/contract/shell.js';
import { type Finding, fine, problem, warning } from '../core/finding.js';
import type { Policy } from '../core/policy/policy.js';
import type { HostName } from '../core/vocabulary.js';
import type { HostDiagnosis } from '../hosts/diagnosis.js';
import { entriesIn, type HookEntry, hookCommand, hooksIn } from '../hosts/hook-settings.js';
import { HOST } from '../hosts/index.js';
import type { Setup } from '../hosts/installer.js';
import { goneFrom, readNodeCommand, scriptNow } from '../hosts/node-command.js';
import { isControllerHook } from '../hosts/settings-edits.js';
import { refuseTracked } from '../setup/edits.js';
import { readIfPresent } from '../system/read-text.js';
import { failure } from './failure.js';
import { type CommandFor, fireSample } from './sample.js';

export const GOES_WITH_NODE = 'which an upgrade of Node will remove.';

export interface Install {
  scope: Setup['scope'];
  file: string;
  /** When its settings last changed. The hook has been there at least since then. */
  since: number;
  findings: Finding[];
  /** Absent where its commands are not to be run. */
  commandFor?: CommandFor;
}

/** Examines the hooks in one of a host's settings files. Null when it holds none of Waybill's. */
export async function examineInstall(
  host: HostName,
  diagnosis: HostDiagnosis,
  setup: Setup,
  policy: Policy,
): Promise<Install | null> {
  const { scope, root, env } = setup;
  const installer = HOST[host].installer;
  const file = installer.hookFile(setup);
  const reinstall = reinstallAdvice(host, scope);
  let commandFor: CommandFor | undefined;
  const found = (...findings: Finding[]): Install => ({
    scope,
    file,
    since: statSync(file).mtimeMs,
    findings,
    commandFor,
  });
  try {
    const text = readIfPresent(file);
    // Settings that can't be parsed are no concern of Waybill's unless it is in them.
    const hooks = text?.includes('waybill') ? hooksIn(text, file).filter(({ entry }) => !isControllerHook(entry)) : [];
    if (!text || hooks.length === 0) return null;
    // A file that came with the repository could name any program, so nothing in it is run.
    if (scope === 'project') await refuseTracked(setup, file);

    const gate = hooks.find(({ event }) => event === diagnosis.sample(root).hook_event_name)?.entry;
    if (!gate) return found(problem('install', `${file} has no hook before a dispatch.`, reinstall));
    const { node, lasts } = readNodeCommand(argumentsOf(gate));
    const script = scriptNow(argumentsOf(gate));
    const gone = goneFrom(argumentsOf(gate));
    if (gone)
      return found(
        problem('install', `The hook in ${file} runs ${gone}, which is gone. Waybill or Node has moved.`, reinstall),
      );

    commandFor = (name) => hooks.flatMap(({ event, entry }) => (event === name ? [commandOf(entry)] : []))[0];
    const fault = await fireSample(commandOf(gate), diagnosis, env);
    if (fault) return found(problem('sample', `The hook in ${file} failed a sample dispatch: ${fault}`, reinstall));
    const works = fine('sample', `The hook in ${file} gated and recorded a sample dispatch.`);

    if (!lasts) return found(works, warning('install', `It runs ${node}, ${GOES_WITH_NODE}`, reinstall));
    if (script !== readNodeCommand(hookCommand(host, '')).script)
      return found(works, warning('install', `It belongs to another copy of Waybill: ${script}`, reinstall));
    const wanted = entriesIn(Object.entries(installer.hooks(policy)));
    if (essence(hooks) === essence(wanted)) return found(works);
    return found(
      works,
      problem('install', `The hooks in ${file} are not those that this Waybill and policy need.`, reinstall),
    );
  } catch (error) {
    return found(failure('install', error, `Fix the file. ${reinstall}`));
  }
}

export function reinstallAdvice(host: HostName, scope: Setup['scope']): string {
  const flags = [...(host === 'claude-code' ? [] : ['--host', host]), ...(scope === 'user' ? ['--user'] : [])];
  return `Run \`${['waybill', 'init', ...flags].join(' ')}\`.`;
}

/** Hooks without their Node and script: another Node runs the same hook just as well. */
function essence(hooks: ReturnType<typeof hooksIn>): string {
  const each = hooks.map(({ event, matcher, entry }) => {
    const { command, args: _args, ...rest } = entry;
    return JSON.stringify([event, matcher, rest, /^\w+=\S*/.exec(command), readNodeCommand(argumentsOf(entry)).args]);
  });
  return each.sort().join();
}

function commandOf({ command, args }: HookEntry): string[] {
  return args ? [command, ...args] : ['sh', '-c', command];
}

function argumentsOf({ command, args }: HookEntry): string[] {
  return args ? [command, ...args] : simpleCommands(command).flatMap(wordsOf);
}
