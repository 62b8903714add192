import { WaybillError } from '../../../core/errors.js';
import { decide, replayDecision } from '../../../decide/decide.js';
import { headline } from '../../../decide/describe.js';
import { type DecisionPlan, loadDecision, readNow } from '../../../decide/load.js';
import type { Decision } from '../../../decide/outcome.js';
import { runDecisionTests } from '../../../decide/self-test.js';
import { Ledger } from '../../../ledger/ledger.js';
import { waybillHome } from '../../../system/home.js';
import { formatDecision, formatNote, formatTests } from '../../../views/decision.js';
import { EXIT, print, printJson, warn } from '../../output.js';
import type { DecideFlags } from './flags.js';

type NoteWriter = (plan: DecisionPlan) => Promise<(decision: Decision) => Promise<Decision>>;

export async function decideAction(
  file: string | undefined,
  flags: DecideFlags,
  noteWriter: NoteWriter,
): Promise<number> {
  const ledger = (): Ledger => new Ledger(waybillHome());
  if ((file === undefined) === (flags.replay === undefined)) {
    throw new WaybillError('name a decision file or `--replay ID`, and not both', {
      hint: 'For example: waybill decide postpone.yaml',
    });
  }
  if (file === undefined) return show(replayDecision(ledger(), flags.replay ?? ''), flags);
  const plan = loadDecision(file);
  if (flags.test) return test(plan, flags);
  const now = flags.now === undefined ? undefined : readNow(flags.now);
  if (flags.worker !== undefined && !flags.explain)
    throw new WaybillError('`--worker` writes the note, so it needs `--explain`');
  const explain = flags.explain && (await noteWriter(plan));
  const decision = await decide(plan, { ledger, env: process.env, now });
  if (!explain) return show(decision, flags);

  // The result never waits for a model. JSON is one value, so there its first line goes ahead on stderr.
  if (flags.json) warn(headline(decision));
  else show(decision, flags);
  const explained = await explain(decision);
  if (flags.json) printJson(explained);
  else print(`\n${formatNote(explained)}`);
  return exitCodeOf(decision);
}

function exitCodeOf({ pick }: Decision): number {
  return pick === null ? EXIT.no : EXIT.done;
}

function show(decision: Decision, { json, all }: DecideFlags): number {
  if (json) printJson(decision);
  else print(formatDecision(decision, all));
  return exitCodeOf(decision);
}

function test(plan: DecisionPlan, { json }: DecideFlags): number {
  const results = runDecisionTests(plan);
  if (results.length === 0) {
    throw new WaybillError('the file has no `tests`', {
      location: { file: plan.file },
      hint: 'Add some: tests: [{ sources: { shots: [{ id: 1, approved: true }] }, expect: { pick: null } }]',
    });
  }
  if (json) printJson({ tests: results });
  else print(formatTests(results));
  return results.every(({ passed }) => passed) ? EXIT.done : EXIT.no;
}
