import { type Command, Option } from 'commander';
import { suggest } from '../../core/document.js';
import { WaybillError } from '../../core/errors.js';
import { shellQuote } from '../../core/text.js';
import { HOSTS } from '../../core/vocabulary.js';
import { HOST } from '../../hosts/index.js';
import type { Setup } from '../../hosts/installer.js';
import { type Scope, type ScopeOptions, scopeOf } from '../../insight/scope.js';
import { LEVERS, type LeverId } from '../../insight/tune/proposal.js';
import type { Weighing } from '../../insight/tune/tune.js';
import { inScope } from '../../ledger/bounds.js';
import { Ledger } from '../../ledger/ledger.js';
import type { Wanted } from '../../setup/tune/apply.js';
import type { Situation } from '../../setup/tune/situation.js';
import { waybillHome } from '../../system/home.js';
import { projectRoot } from '../../system/project.js';
import { confirm } from '../confirm.js';
import { withScopeOptions } from '../flags.js';
import { catchUp } from '../history.js';
import { EXIT, examples, print, printJson, warn, withExitCode } from '../output.js';

interface TuneFlags extends ScopeOptions {
  apply?: boolean;
  undo?: boolean;
  user?: boolean;
  yes?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  withScopeOptions(command)
    .argument('[levers...]', `only these: ${LEVERS.join(', ')}`)
    .option('--apply', 'make the recommended changes, or those of the levers named')
    .addOption(new Option('--undo', 'take them back, and keep your later edits').conflicts('apply'))
    .option('--user', "weigh all projects, and change your own settings, not this project's")
    .option('-y, --yes', 'apply without asking')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('waybill tune', 'waybill tune --apply', 'waybill tune --apply cache --user', 'waybill tune --undo'),
    )
    .action(withExitCode(tuneAction));
}

function leversOf(typed: readonly string[]): LeverId[] {
  const words = typed.flatMap((each) => each.toLowerCase().split(/[\s,]+/)).filter(Boolean);
  return words.map((word) => {
    const lever = LEVERS.find((id) => id === word);
    if (lever) return lever;
    throw new WaybillError(`no lever is named \`${word}\``, { hint: suggest(word, LEVERS) });
  });
}

/** Settings are a project's, so its own history is weighed wherever it has one. */
function narrowed(ledger: Ledger, scope: Scope, { project }: Situation): Scope {
  if (scope.project || !project) return scope;
  const { where, values } = inScope({ ...scope, project }, 'startedAt', 'project');
  return ledger.get(`SELECT 1 FROM threads WHERE kind = 'main' AND ${where}`, ...values)
    ? { ...scope, project }
    : scope;
}

async function tuneAction(typed: string[], flags: TuneFlags): Promise<number> {
  const named = leversOf(typed);
  const scope = scopeOf(flags);
  if (scope.host === 'waybill')
    throw new WaybillError("Waybill's own runs have no settings to tune", { hint: `Use one of ${HOSTS.join(', ')}.` });
  const setup: Setup = { scope: flags.user ? 'user' : 'project', root: projectRoot(process.cwd()), env: process.env };
  const ledger = new Ledger(waybillHome());
  try {
    if (flags.undo) return await undo(ledger, setup, scope, named, flags);
    const [, { loadPrices }, { weighLevers }, situation, { tuningSections }, { asText }] = await Promise.all([
      catchUp(ledger),
      import('../../ledger/prices/prices.js'),
      import('../../insight/tune/tune.js'),
      import('../../setup/tune/situation.js').then(({ situationOf }) => situationOf(setup)),
      import('../../views/tune.js'),
      import('../../views/document.js'),
    ]);
    const weighing = weighLevers(
      ledger,
      loadPrices(ledger.home),
      narrowed(ledger, scope, situation),
      situation,
      named.length > 0 ? named : LEVERS,
    );
    const { tuning } = weighing;
    const isFromElsewhere = !flags.user && !tuning.history.project && tuning.billUsd > 0;
    if (isFromElsewhere)
      warn(
        'This folder has no history of its own, so all of yours is weighed. `--user` applies levers to all projects.',
      );
    if (flags.apply) return await apply(ledger, situation, weighing, named, flags);
    const repeated = (['since', 'until', 'project', 'host'] as const).map((name) =>
      flags[name] ? ` --${name} ${shellQuote(flags[name])}` : '',
    );
    if (flags.json) printJson(tuning);
    else print(asText(tuningSections(tuning, repeated.join('') + (flags.user ? ' --user' : ''))));
    return EXIT.done;
  } finally {
    ledger.close();
  }
}

async function apply(
  ledger: Ledger,
  situation: Situation,
  { tuning, proposals }: Weighing,
  named: LeverId[],
  flags: TuneFlags,
): Promise<number> {
  const { applyTuning, planTuning } = await import('../../setup/tune/apply.js');
  const { formatPlan } = await import('../../views/tune.js');
  const show = flags.json ? warn : print;
  const { billUsd } = tuning;
  // A lever that pays on one host is not taken to another, where it may not.
  const chosen = proposals.filter(
    ({ lever, recommended }) => recommended || (named.length > 0 && !tuning.combined.levers.includes(lever)),
  );
  const wanted = chosen.flatMap(({ lever, host, summary, gain, change }): Wanted[] => {
    const predicted = gain && billUsd > 0 ? { low: gain.low / billUsd, high: gain.high / billUsd } : null;
    return change ? [{ lever, host, summary, predicted, edits: change.edits, ...change.window }] : [];
  });
  const planned = planTuning(ledger, situation, wanted);
  for (const { lever, summary, change } of chosen) if (!change) show(`${lever}: ${summary}`);
  if (planned.length > 0) {
    show(`${formatPlan(planned)}\n`);
    if (!flags.yes && !(await confirm('Apply these changes?'))) return EXIT.no;
    await applyTuning(ledger, situation, planned);
  }

  const { setup, gated, policy } = situation;
  const touchesPolicy = planned.some(({ row }) => !row.host);
  const user = flags.user ? ' --user' : '';
  const nextSteps = [
    ...new Set(planned.flatMap(({ row }) => (row.host ? HOST[row.host].controls.nextStep(setup) : []))),
    ...(touchesPolicy && gated.length === 0
      ? [`The policy moves no subagent until the gate is installed: \`waybill init${user}\`.`]
      : []),
    ...(touchesPolicy && policy.policy.mode === 'observe'
      ? [`The policy only observes. To act on it: \`waybill init --mode enforce${user}\`.`]
      : []),
  ];
  if (flags.json)
    printJson({
      ...tuning,
      applied: planned.map(({ row, file, undo: { made } }) => ({ ...row, file, edits: made })),
      nextSteps,
    });
  else if (planned.length > 0)
    print(
      [
        'Applied.',
        ...nextSteps,
        `\`waybill savings\` follows the effect, and \`waybill tune --undo${user}\` takes it back.`,
      ].join('\n'),
    );
  else
    print(
      named.length > 0
        ? 'Nothing was changed.'
        : 'No lever is recommended, so nothing was changed. `waybill tune` shows why.',
    );
  return EXIT.done;
}

async function undo(ledger: Ledger, setup: Setup, scope: Scope, named: LeverId[], flags: TuneFlags): Promise<number> {
  const { appliedTunings, undoTunings } = await import('../../setup/tune/undo.js');
  const { formatUndone } = await import('../../views/tune.js');
  const host = HOSTS.find((each) => each === scope.host);
  const rows = appliedTunings(ledger, setup, host).filter(
    ({ lever }) => named.length === 0 || named.some((id) => id === lever),
  );
  const undone = await undoTunings(ledger, setup, rows);
  if (flags.json) printJson({ undone });
  else
    print(
      undone.length > 0
        ? formatUndone(undone)
        : `There is nothing to undo ${flags.user ? 'for this user' : 'in this project'}.`,
    );
  if (!flags.user && appliedTunings(ledger, { ...setup, scope: 'user' }).length > 0)
    warn('What `tune --user` applied stays. To take it back: `waybill tune --undo --user`.');
  return EXIT.done;
}
