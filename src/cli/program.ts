import { Command } from 'commander';
import { waybillHome } from '../system/home.js';
import { journalsIn } from '../tree/journals.js';
import { examples, tellUser } from './output.js';

declare const WAYBILL_VERSION: string;

/** A command's line in `waybill --help`, and the file that gives it its flags and its action. */
type Listing = [usage: string, description: string, load: () => Promise<{ define(command: Command): void }>];

const COMMANDS: Record<string, Listing> = {
  // Set up
  init: ['[options]', 'Write a policy, and install the hooks and the MCP server', () => import('./commands/init.js')],
  uninstall: [
    '[options]',
    'Remove the hooks and the MCP server; the policy and the ledger stay',
    () => import('./commands/uninstall.js'),
  ],
  trust: [
    '[options]',
    "Show what the project's policy can run, and put it in force",
    () => import('./commands/trust.js'),
  ],
  policy: ['', 'Try a policy before it is in force', () => import('./commands/policy/index.js')],
  doctor: [
    '[options]',
    'Check that the gate really works here, and say how to fix what does not',
    () => import('./commands/doctor.js'),
  ],

  // Hand out work
  run: [
    '[options] [contract]',
    'Have workers fulfil a contract, verify it, and apply what is accepted',
    () => import('./commands/run.js'),
  ],
  diff: ['[options] <id> [paths...]', 'Show the patch that a run kept', () => import('./commands/diff.js')],
  apply: [
    '[options] <id> [paths...]',
    'Apply the patch that a run kept, or commit it to a new branch',
    () => import('./commands/apply.js'),
  ],
  verify: [
    '[options] [contract]',
    'Inspect any change for removed tests, silenced checkers and gutted files',
    () => import('./commands/verify.js'),
  ],
  undo: [
    '[options] <id>',
    'Take back what Waybill changed in your tree for a dispatch, and keep your later edits',
    () => import('./commands/undo.js'),
  ],
  queue: ['', 'Take work from other machines', () => import('./commands/queue.js')],
  mcp: [
    '[options]',
    'Serve run, audit, consult, decide and log over MCP; `init` registers it',
    () => import('./commands/mcp.js'),
  ],
  demo: [
    '[options]',
    'Watch a false "done" get caught, with no account and no network',
    () => import('./commands/demo.js'),
  ],

  // Ask and decide
  audit: [
    '[options] [file]',
    'Have a cheap worker flag items, and a dear one rule on them',
    () => import('./commands/audit.js'),
  ],
  consult: [
    '[options] [question]',
    'Get a second opinion from advisers that cannot write',
    () => import('./commands/consult.js'),
  ],
  decide: [
    '[options] [file]',
    'Pick one candidate by written rules; a model may only comment',
    () => import('./commands/decide/index.js'),
  ],

  // Look back
  status: [
    '[options]',
    "Print one line: what runs, what waits, today's cost and plan quota",
    () => import('./commands/status/index.js'),
  ],
  log: [
    '[options] [id]',
    'List dispatches, newest first, or show one with its evidence',
    () => import('./commands/log.js'),
  ],
  resolve: ['[options] <id> [note]', 'Close a dispatch that waits for a person', () => import('./commands/resolve.js')],
  report: [
    '[options]',
    "Show where delegation went and what it cost, from the hosts' logs",
    () => import('./commands/report.js'),
  ],
  savings: [
    '[options]',
    'Measure what routing saved against a random holdout, and find silent redos',
    () => import('./commands/savings.js'),
  ],
  tune: [
    '[options] [levers...]',
    'Replay your history under other settings, and apply those that would pay',
    () => import('./commands/tune.js'),
  ],
  ui: ['[options]', 'Open a local, read-only dashboard that follows the ledger', () => import('./commands/ui.js')],
  prune: [
    '[options]',
    'Erase old prompts, reports, patches and undo records; the figures stay',
    () => import('./commands/prune.js'),
  ],
};

/** Loads only the command that `args` name, which keeps start-up quick. With no `args`, it loads them all. */
export async function buildProgram(args?: readonly string[]): Promise<Command> {
  const program = new Command('waybill')
    .description('Gate, verify and record the work that coding agents hand to other agents.')
    .version(WAYBILL_VERSION)
    .exitOverride()
    .showSuggestionAfterError()
    .hook('preAction', recoverInterrupted)
    .addHelpText('after', examples('waybill demo', 'waybill report', 'waybill init --mode observe'));

  const named = args?.find((word) => Object.hasOwn(COMMANDS, word));
  for (const [name, [usage, description, load]] of Object.entries(COMMANDS)) {
    if (args && name !== named) program.command(`${name} ${usage}`).description(description);
    else (await load()).define(program.command(name).description(description));
  }
  return program;
}

/** Whatever the command, an apply or an undo that was cut short is settled before it. */
async function recoverInterrupted(): Promise<void> {
  const home = waybillHome();
  if (journalsIn(home).length > 0) await (await import('../tree/journal.js')).recoverTrees(home, process.env, tellUser);
}
