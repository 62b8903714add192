// The gate on one of the controller's own tool calls. Each is a new process, so all that it knows is in `Notes` or the log.
import { statSync } from 'node:fs';
import { type ControllerFacts, type ControllerRule, namesFact } from '../../core/policy/controller.js';
import type { Policy } from '../../core/policy/policy.js';
import { clip, oneLine } from '../../core/text.js';
import { keptPrices, tariffOf } from '../../ledger/kept-prices.js';
import { parseLine, readLines } from '../../system/lines.js';
import { digest, handsOver, type Step, stepOf, type ToolCall } from './call.js';
import { draftContract } from './draft.js';
import { Notes } from './notes.js';
import { advance, type LogEvent, noProgress, type Progress, responsesIn, usdOf } from './progress.js';
import { type Denial, MOST_DENIALS, type Ruling, ruleOn, Turn } from './turn.js';

/** Gives the events in each record of a log, in order. */
export type LogReader = (record: never) => LogEvent[];

export interface ControllerEvent {
  session: string;
  cwd: string;
  call: ToolCall;
  log: string | null;
  /** Where the event does not name its turn, the log does. */
  turn?: string;
  /** Where the event does not say whose call it is, the log must. */
  isOwn?(progress: Progress): boolean;
}

export interface HostTraits {
  reader(): LogReader;
  canAsk: boolean;
  /** Its log names the response that made each call, though perhaps only after the call's hook has started. */
  logsLate: boolean;
  /** How this host's controller hands a contract out: a sentence that ends with a colon. */
  handOver: string;
}

export interface ControllerAnswer {
  deny?: string;
  ask?: string;
  tell?: string;
  /** For the person. */
  lines: string[];
}

type Entry = { step: Step } | { denial: Denial };

const TAIL_BYTES = 1_000_000;
const [PATIENCE_MS, POLL_MS] = [500, 20];

export async function gateOwnCall(
  home: string,
  policy: Policy,
  host: HostTraits,
  event: ControllerEvent,
): Promise<ControllerAnswer> {
  const { call } = event;
  if (handsOver(call)) return { lines: [] };
  const rules = policy.controller.rules.map((rule) => (rule.action === 'ask' && !host.canAsk ? refusing(rule) : rule));
  const asksFor = (fact: keyof ControllerFacts): boolean => rules.some((rule) => namesFact(rule, fact));
  const notes = new Notes(home, event.session);
  const needsLog = event.isOwn || event.turn === undefined || asksFor('contextTokens') || asksFor('turnUsd');
  const progress = needsLog ? catchUp(notes, event.log, host.reader()) : noProgress();
  if (event.isOwn?.(progress) === false) return { lines: [] };

  const turnId = event.turn ?? progress.turn ?? '';
  const step = stepOf(call);
  const turn = new Turn();
  let counts = { repeats: 0, sameEdits: 0, reads: 0 };
  const entries = notes.addToTurn<Entry>(turnId, { step });
  for (const entry of entries) {
    if ('denial' in entry) turn.noteDenial(entry.denial);
    else if (entry.step.exact === step.exact) counts = turn.add(entry.step);
    else turn.add(entry.step);
  }
  const facts: ControllerFacts = { tool: call.tool, ...counts, contextTokens: progress.contextTokens };
  if (asksFor('turnUsd')) {
    // A log that has not come to this turn yet holds only the last one's cost.
    const responses = (progress.turn ?? turnId) === turnId ? responsesIn(progress) : [];
    facts.turnUsd = usdOf(responses, await keptPrices(home, responses.map(tariffOf)));
  }

  let response: string | undefined;
  const ruling = ruleOn(rules, facts, step, turn, {
    mayTell: (rule) => notes.claim('told', rule),
    response: () => (response ??= responseOf(event, host) ?? digest([step.exact, entries.length])),
  });
  if (ruling.denial) notes.addToTurn<Entry>(turnId, { denial: ruling.denial });

  const lines = linesOf(policy, ruling, step, call, (...name) => notes.claim(turnId, ...name));
  if (asksFor('turnUsd') && facts.turnUsd === undefined && notes.claim('unpriced'))
    lines.push(
      'a model of this turn has no price, so rules on controller.turnUsd are passed over. Add it to prices.yaml.',
    );
  const { rule, denial } = ruling;
  if (!rule) return { lines };
  const message = `Waybill (rule ${rule.id}): ${rule.value.trim()}`;
  if (!denial) return { lines, [rule.action]: message };
  const isQuestion = !policy.controller.rules.includes(rule);
  if (!denial.isFirst || isQuestion) return { lines, deny: `${message}\nThis call was not run.` };
  const draft = draftContract(call, turn.doneLike(step), event.cwd);
  const advice = `This call was not run. Here is a draft contract for the rest: check its items, and fill in any <blank>. ${host.handOver}`;
  return { lines, deny: `${message}\n${advice}\n${draft}\nIf the work has no rule, tell the user why.` };
}

function refusing(rule: ControllerRule): ControllerRule {
  const why = "It needs the user's approval, which this host's hooks can't ask for. Stop, and ask them yourself.";
  return { ...rule, action: 'deny', value: `${rule.value.trim()}\n${why}` };
}

function linesOf(
  { show }: Policy,
  { rule, denial, gaveWay, unevaluated }: Ruling,
  step: Step,
  { tool }: ToolCall,
  isNews: (...name: string[]) => boolean,
): string[] {
  const call = `${tool} call${step.text && ` (${clip(oneLine(step.text), 60)})`}`;
  const faults = unevaluated
    .filter(({ rule: id, runaway }) => runaway && isNews('runaway', id))
    .map(({ rule: id, why }) => `rule ${id} was passed over: ${why}.`);
  if (show === 'off') return faults;
  const lines = gaveWay
    .filter((id) => isNews('gave way', id))
    .map((id) => `rule ${id} denied the controller ${MOST_DENIALS} times, and gives way for the rest of this turn.`);
  if (denial?.isFirst) lines.push(`rule ${denial.rule} denied the controller's ${call}.`);
  if (rule?.action === 'tell' && show === 'all') lines.push(`rule ${rule.id} told the controller: ${rule.value}`);
  return [...faults, ...lines].map(oneLine);
}

const sizeOf = (log: string | null): number => (log && statSync(log, { throwIfNoEntry: false })?.size) || 0;

/** Visits the events of a log's whole lines from the byte `from`, and returns where to go on from. */
function readLog(log: string | null, from: number, read: LogReader, visit: (event: LogEvent) => void): number {
  if (!log || sizeOf(log) <= from) return from;
  let offset = from;
  const line = (bytes: Buffer, start: number, end: number, ended: boolean): void => {
    if (!ended) return;
    offset += end + 1 - start;
    const record = parseLine<never>(bytes, start, end);
    if (record) read(record).forEach(visit);
  };
  readLines(log, { line }, from);
  return offset;
}

/** Reads only what is new since the last call, so a long conversation costs no more than a short one. */
function catchUp(notes: Notes, log: string | null, read: LogReader): Progress {
  const size = sizeOf(log);
  const kept = notes.get<Progress>('progress');
  const progress = kept && kept.offset <= size ? kept : noProgress(Math.max(0, size - TAIL_BYTES));
  const from = progress.offset;
  progress.offset = readLog(log, from, read, (event) => advance(progress, event));
  if (progress.offset > from) notes.set('progress', progress);
  return progress;
}

/** Only a denial needs this, so only a denial waits for the log. */
function responseOf({ log, call }: ControllerEvent, { reader, logsLate }: HostTraits): string | undefined {
  let offset = Math.max(0, sizeOf(log) - TAIL_BYTES);
  let [latest, own]: (string | undefined)[] = [];
  const read = reader();
  for (const deadline = Date.now() + PATIENCE_MS; ; ) {
    offset = readLog(log, offset, read, (event) => {
      if (event.kind === 'response') latest = event.response.key;
      if (event.kind === 'call' && event.call.id === call.id) own = latest;
    });
    if (!logsLate) return latest;
    if (own || !log || Date.now() > deadline) return own;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
}
