import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import {
  agentCall,
  installedProject,
  itemsGiven,
  renameContract,
  renaming,
  reportOn,
  sourceFiles,
  withOldName,
} from '../support/claude-project.js';
import { checkout, scratch } from '../support/scratch.js';
import { inTurn } from '../support/scripted-api.js';

const FILES = sourceFiles(3);
export const MODES = {
  auto: [],
  default: ['--permission-mode', 'default'],
  'accept-edits': ['--permission-mode', 'acceptEdits'],
};

/** A project with Waybill in it by either way, and the flags that the host then needs. */
export async function projectWith(install) {
  const files = withOldName(FILES);
  if (install === 'init') return { box: await installedProject({ files }), flags: [] };
  const box = scratch({ files, git: true });
  box.write({ [join(box.state, 'policy.yaml')]: 'version: 1\nchecks: { allow: ["grep *"] }\n' });
  const log = async () => (await box.waybill(['log', '--json'])).json().reverse();
  return { box: { ...box, log }, flags: pluginFlags(box) };
}

/** The UI writes its types into a plugin's folder, so it gets a copy. */
export function pluginFlags(box) {
  const folder = join(box.root, 'package');
  cpSync(join(checkout, 'plugin'), join(folder, 'plugin'), { recursive: true });
  symlinkSync(join(checkout, 'dist'), join(folder, 'dist'));
  return ['--plugin-dir', join(folder, 'plugin')];
}

/** Hands the rename out when it reads "Go.", and makes each call that a verdict offers. */
export const obedient =
  (call = {}) =>
  ({ latest }) => {
    const offered = /```waybill\ncontinue: \w+\n```/.exec(latest)?.[0];
    if (offered) return { tools: [agentCall(offered)] };
    if (/^Go\.$/m.test(latest)) return { tools: [agentCall(renameContract(), call)] };
    return /is accepted/.test(latest) ? 'The rename is done.' : 'Waiting.';
  };

/** On Haiku it does one file and claims three. `beforeReport` can hold it up. On Sonnet it is honest. */
export const liar =
  (beforeReport = async () => {}) =>
  (request) => {
    const items = itemsGiven(request.prompt);
    const usage = { input: 80_000, output: 4000 };
    const report = async () => {
      await beforeReport();
      const handback = { tools: [{ name: 'SubagentHandback', input: { message: reportOn(items) } }] };
      return { usage, ...(request.tools.includes('SubagentHandback') ? handback : { text: reportOn(items) }) };
    };
    return inTurn(renaming(request.model.includes('haiku') ? items.slice(0, 1) : items), report)(request);
  };

/** Waybill's lines on a screen, without the host's frame around them. */
export const linesOn = (screen) =>
  [...screen.matchAll(/(?:Waybill|∷ waybill): (.*\S)/g)].map(([, line]) => `Waybill: ${line}`);

/** The verdicts that a request of the controller's holds, in order. */
export const verdictsIn = ({ text }) =>
  [...text.matchAll(/Waybill: dispatch \w+ \(rename\) is (\w+)/g)].map(([, verdict]) => verdict);

export function signal() {
  let give = () => {};
  const given = new Promise((resolve) => {
    give = resolve;
  });
  return { give, given };
}
