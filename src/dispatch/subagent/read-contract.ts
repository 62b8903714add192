import { runsCode } from '../../core/contract/allow.js';
import { type Block, withoutBlocks } from '../../core/contract/block.js';
import { withPolicyGuard } from '../../core/contract/policy-guard.js';
import { faultOf, readBlock } from '../../core/contract/read.js';
import type { Contract } from '../../core/contract/schema.js';
import { isWaybillError } from '../../core/errors.js';
import { handoverMessage, workerInstructions } from '../../core/report/instructions.js';
import { count } from '../../core/text.js';
import { describeSkipped, type Frozen, freezeContract, isCheckable, skipAll } from '../../evidence/freeze.js';
import { describeLinks } from '../../evidence/items.js';
import { probeCheck } from '../../evidence/probe.js';
import { snapshotTree } from '../../evidence/snapshot.js';
import { type AttemptRow, attemptsOf } from '../../ledger/attempts.js';
import { briefs, type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import { removeExpired } from '../../tree/retention.js';
import type { Context } from '../context.js';
import { earlierSendings, fingerprintOf, frozenOf, waitingRefusal } from '../same-work.js';
import type { BriefReading, Call } from './call.js';
import { noteWrites, SNAPSHOT_MS } from './check-writes.js';
import { type Conversation, checksDeadline } from './conversation.js';
import { nextRung, whyPassedOver } from './rungs.js';

type ReadableCall = Call & { prompt: string };
type Found = ({ kind: 'block' } & Block) | { kind: 'continue'; dispatchId: string };

const faulty = (fault: string): BriefReading => ({
  facts: { class: 'unstated', fault, review: false, checkable: false, items: 0 },
});

/** Freezes and probes the contract of a call, or takes up the dispatch that it continues. */
export async function readContractCall(
  context: Context,
  conversation: Conversation,
  call: ReadableCall,
  found: Found,
  id: string,
): Promise<BriefReading> {
  if (found.kind === 'continue') {
    const row = dispatches.get(context.ledger, found.dispatchId);
    if (row && isKnownIn(conversation, row) && frozenOf(context.ledger, row.id))
      return continuing(context, conversation, call, row);
    return faulty(
      `this conversation has no dispatch \`${found.dispatchId}\` with a contract. Send the contract itself.`,
    );
  }
  const declaration = readBlock(found);
  if (declaration.kind === 'fault') return faulty(declaration.fault);
  try {
    return await opening(
      context,
      conversation,
      call,
      withPolicyGuard(declaration.contract, context.inForce.policy.guard),
      id,
    );
  } catch (error) {
    if (isWaybillError(error) && error.code === 'bad-input') return faulty(faultOf(error));
    throw error;
  }
}

async function opening(
  context: Context,
  conversation: Conversation,
  call: ReadableCall,
  contract: Contract,
  id: string,
): Promise<BriefReading> {
  const { ledger, env } = context;
  const { policy, file } = context.inForce;
  const options = { env, deadline: checksDeadline(context, conversation) };
  const { cwd: from, root } = conversation;
  const listed = await freezeContract(contract, {
    ...options,
    from,
    root,
    allow: policy.checks.allow,
    allowEnv: policy.checks.env,
    inspects: policy.inspect !== 'off',
    ownFiles: file ? [file] : [],
  });
  const fingerprint = fingerprintOf(contract);
  if (policy.mode === 'observe') return { facts: factsOf(listed), fingerprint, gaps: ['observe mode runs no check'] };

  const earlier = earlierSendings(ledger, listed).find(
    (row) =>
      row.next === 'person' ||
      (row.source === 'hook' && isKnownIn(conversation, row) && row.parentAgent === call.parentAgent),
  );
  // The same work, sent again with a `permit`, is judged under that from here on.
  const first = earlier && contract.permit && earlier.next !== 'person' && frozenOf(ledger, earlier.id);
  if (earlier && first)
    briefs.update(ledger, earlier.id, {
      frozen: { ...first, contract: { ...first.contract, permit: contract.permit } },
    });
  if (earlier) return continuing(context, conversation, call, earlier);

  removeExpired(ledger);
  const held = conversation.planMode ? skipAll(listed, 'the host is in plan mode') : listed;
  const { frozen, written } = await probeInPlace(context, conversation, held, id);
  briefs.update(ledger, id, { frozen });
  const gaps = describeSkipped(frozen.skipped);
  const done = frozen.alreadyDone.length;
  return {
    facts: factsOf(frozen),
    fingerprint,
    gaps: [...gaps, ...written],
    prompt: `${call.prompt}\n\n${instructionsFor(frozen, frozen.items)}`,
    tell: [
      ...(done > 0 ? [`left out as already done: ${count(done, 'item')}`] : []),
      ...(frozen.linksLeftOut ? [describeLinks(frozen.linksLeftOut)] : []),
      ...gaps.map((gap) => `it can't be verified, as ${gap}`),
      ...written,
    ],
  };
}

/** Runs the check and takes the snapshot. The guard waits until the work is done: it can be slow, and it can write. */
async function probeInPlace(
  context: Context,
  conversation: Conversation,
  listed: Frozen,
  dispatchId: string,
): Promise<{ frozen: Frozen; written: string[] }> {
  const { env } = context;
  const {
    root,
    contract: { check },
    skipped,
  } = listed;
  const deadline = checksDeadline(context, conversation);
  const snapshot = async (frozen: Frozen): Promise<Frozen> => {
    try {
      return {
        ...frozen,
        snapshot: await snapshotTree(root, { env, deadline: Math.max(deadline, Date.now() + SNAPSHOT_MS) }),
      };
    } catch (error) {
      if (!isWaybillError(error)) throw error;
      return skipAll(frozen, `the tree could not be recorded: ${error.message}`);
    }
  };
  const since = Date.now();
  const before = await snapshot(listed);
  const from = before.snapshot;
  const written: string[] = [];
  // A check that is not at fault, and still can't run here, leaves the work unchecked and not ungated.
  const unable = (error: unknown): Frozen => {
    if (isWaybillError(error) && error.code === 'blocked') return skipAll(before, error.message);
    throw error;
  };
  const probed = await probeCheck(before, root, { env, deadline })
    .catch(unable)
    .finally(async () => {
      if (from && check && !skipped.check && runsCode(check))
        written.push(...(await noteWrites(context, conversation, { dispatchId, root, from, since, ran: [check] })));
      for (const line of written) context.tellUser(`${line}.`);
    });
  // What the check wrote is not to be taken for the worker's.
  return { frozen: written.length > 0 ? await snapshot(probed) : probed, written };
}

function isKnownIn({ session }: Conversation, row: DispatchRow): boolean {
  return row.session === session || row.heir === session;
}

function continuing(context: Context, conversation: Conversation, call: ReadableCall, row: DispatchRow): BriefReading {
  const { ledger } = context;
  const frozen = frozenOf(ledger, row.id) as Frozen;
  const facts = factsOf(frozen);
  if (row.next === 'person' && row.resolvedAt === null) return { facts, refusal: waitingRefusal(row) };
  const made = attemptsOf(ledger, row.id);
  const last = made.at(-1);
  const stalled = row.verdict === 'blocked' || row.verdict === 'abandoned';
  if (!last || row.resolvedAt !== null || (row.next !== 'escalate' && !stalled)) {
    const state = row.resolvedAt === null ? row.verdict : 'resolved';
    return {
      facts,
      refusal: {
        rule: 'nothing-to-continue',
        message: `dispatch ${row.id} is ${state}. For new work, send a new contract.`,
      },
    };
  }

  const rung = rungToGoOn(context, conversation, row, last);
  if ('why' in rung) {
    const message = `dispatch ${row.id} needs another model, and ${rung.why}. Call an agent that can take one, or tell the user.`;
    return { facts, refusal: { rule: 'no-rung-open', message } };
  }

  // A call that the host never started leaves the attempt before it as the last word.
  const { judgement = null, place = null } = made.findLast((attempt) => attempt.judgement) ?? last;
  // Work in a host's worktree is not merged, so a worker in another tree starts without it.
  const sameTree = !call.isolated && place?.folder === frozen.root;
  const items = sameTree ? (judgement?.failing ?? last.items ?? frozen.items) : frozen.items;
  const first = briefs.get(ledger, row.id)?.prompt ?? '';
  const added = withoutBlocks(call.prompt);
  return {
    facts,
    continues: { dispatchId: row.id, root: frozen.root, ...rung, items },
    prompt: [
      first,
      judgement && handoverMessage(judgement),
      !first.includes(added) && `The controller adds:\n${added}`,
      instructionsFor(frozen, items),
    ]
      .filter(Boolean)
      .join('\n\n'),
  };
}

/** A dispatch that only stalled keeps its rung, unless that has since been passed over. */
function rungToGoOn(
  context: Context,
  conversation: Conversation,
  row: DispatchRow,
  last: AttemptRow,
): { worker: string | null; reason: 'escalation' | 'retry' } | { why: string } {
  const { worker } = last;
  const spec = context.inForce.policy.workers[worker ?? ''];
  // A model that the gate did not choose is the call's own again.
  const gateChose = last.modelChosen !== row.modelAsked || last.effortChosen !== null;
  const wasMoved = worker && spec && conversation.canStart(spec) && gateChose;
  if (row.next !== 'escalate' && !wasMoved) return { worker: null, reason: 'retry' };
  if (row.next !== 'escalate' && worker && !whyPassedOver(context, conversation, row.id, worker))
    return { worker, reason: 'retry' };
  const above = nextRung(context, conversation, last);
  return above.worker === null ? { why: above.why } : { worker: above.worker, reason: 'escalation' };
}

/** What the gate would have put in the prompt of an attempt's worker, for a host that lets no prompt be changed. */
export function briefOf({ ledger }: Context, frozen: Frozen, { dispatchId, items }: AttemptRow): string {
  const judgement = attemptsOf(ledger, dispatchId).findLast((attempt) => attempt.judgement)?.judgement;
  return [
    briefs.get(ledger, dispatchId)?.prompt,
    judgement && handoverMessage(judgement),
    instructionsFor(frozen, items ?? frozen.items),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function factsOf(frozen: Frozen): NonNullable<BriefReading['facts']> {
  return { class: 'mechanical', fault: '', review: false, checkable: isCheckable(frozen), items: frozen.items.length };
}

function instructionsFor({ contract, protection }: Frozen, items: readonly string[]): string {
  const scripts = protection.files.filter((path) => !/(^|\/)(\.npmrc|waybill\.yaml|GNUmakefile|makefile)$/.test(path));
  const entries = Object.keys(protection.entries).map((manifest) => `the scripts in ${manifest}`);
  return workerInstructions(contract, items, [...scripts, ...entries]);
}
