// How often each of a policy's controller rules would have fired. The ledger keeps no tool call, so this reads the logs.
import { statSync } from 'node:fs';
import { type ControllerAction, type ControllerRule, namesFact } from '../core/policy/controller.js';
import { clip, oneLine } from '../core/text.js';
import { HOSTS, type HostName } from '../core/vocabulary.js';
import { handsOver, stepOf } from '../dispatch/controller/call.js';
import { advance, type LogEvent, noProgress, responsesIn, usdOf } from '../dispatch/controller/progress.js';
import { ruleOn, Turn } from '../dispatch/controller/turn.js';
import { CONTROLLERS } from '../hosts/controllers.js';
import { HISTORY } from '../hosts/histories.js';
import { folderLister, readRecords } from '../hosts/history.js';
import { type Bounds, inScope } from '../ledger/bounds.js';
import type { Prices } from '../ledger/costs.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Environment } from '../system/home.js';

export interface Firing {
  at: string;
  session: string;
  tool: string;
  /** The command, or the edited file. */
  call: string;
}

export interface ControllerEffect {
  rule: string;
  action: ControllerAction;
  /** The calls that it would have fired on, and how many turns and conversations those are in. */
  count: number;
  turns: number;
  conversations: number;
  /** Calls for which it lacked a fact. */
  unevaluated: number;
  /** The newest few, one from a turn. */
  examples: Firing[];
}

export interface ControllerReplay {
  /** All that were read. */
  calls: number;
  turns: number;
  conversations: number;
  byRule: ControllerEffect[];
}

const EXAMPLES = 3;
const MAIN = "host = ? AND session BETWEEN ? AND ? || '~' AND agentId = '' AND kind = 'main'";

/** The logs of main agents. The ledger knows which of them were really workers that Waybill started. */
function* mainLogs(ledger: Ledger, scope: Bounds, env: Environment) {
  const { where, values } = inScope({ ...scope, since: null, until: null }, '', 'project');
  for (const host of HOSTS) {
    const folders = [...new Set(HISTORY[host].folders(env))];
    for (const file of folders.flatMap((folder) => HISTORY[host].find(folder, folderLister())).flat()) {
      const id = CONTROLLERS[host].sessionOf(file);
      const sql = `SELECT session FROM threads WHERE ${where} AND ${MAIN}`;
      const session = ledger.get<{ session: string }>(sql, ...values, host, id, id)?.session;
      const changedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
      if (session && changedAt && changedAt >= (scope.since ?? 0)) yield { host, file, session };
    }
  }
}

/** The controller went on as it did, unaware of any rule, so this counts firings and not what they would have changed. */
export function replayController(
  ledger: Ledger,
  rules: readonly ControllerRule[],
  prices: Prices,
  scope: Bounds,
  env: Environment = process.env,
): ControllerReplay {
  const none = { count: 0, turns: 0, conversations: 0, unevaluated: 0 };
  const effects = new Map(rules.map(({ id, action }) => [id, { rule: id, action, ...none, examples: [] as Firing[] }]));
  const totals = { calls: 0, turns: 0, conversations: 0 };
  const needsCost = rules.some((rule) => namesFact(rule, 'turnUsd'));
  /** A fork's log opens with a copy of its parent's calls, and Gemini CLI writes each call several times. */
  const seen = new Set<string | undefined>();
  let open = rules;

  function replayLog(host: HostName, file: string, session: string): void {
    const progress = noProgress();
    const [told, inConversation] = [new Set<string>(), new Set<object>()];
    let [turn, inTurn] = [new Turn(), new Set<object>()];
    const tally = (counts: { turns: number; conversations: number }): void => {
      if (!inTurn.has(counts)) counts.turns++;
      if (!inConversation.has(counts)) counts.conversations++;
      inTurn.add(counts);
      inConversation.add(counts);
    };
    const onEvent = (event: LogEvent): void => {
      if (event.kind === 'turn' && event.id !== progress.turn) [turn, inTurn] = [new Turn(), new Set()];
      advance(progress, event);
      if (event.kind !== 'call' || handsOver(event.call) || seen.has(event.call.id)) return;
      const { call, at } = event;
      if (call.id) seen.add(call.id);
      const step = stepOf(call);
      const turnUsd = needsCost ? usdOf(responsesIn(progress), prices) : undefined;
      const facts = { tool: call.tool, ...turn.add(step), contextTokens: progress.contextTokens, turnUsd };
      const { rule, denial, unevaluated } = ruleOn(open, facts, step, turn, {
        mayTell: (id) => !told.has(id) && Boolean(told.add(id)),
        response: () => progress.latest?.key ?? step.exact,
      });
      if (denial) turn.noteDenial(denial);
      if (at < (scope.since ?? at) || at >= (scope.until ?? Infinity)) return;
      totals.calls++;
      tally(totals);
      for (const { rule: id, runaway } of unevaluated) {
        (effects.get(id) as ControllerEffect).unevaluated++;
        if (runaway) open = open.filter((each) => each.id !== id);
      }
      const effect = rule && effects.get(rule.id);
      if (!effect) return;
      if (!inTurn.has(effect)) {
        const firing = {
          at: new Date(at).toISOString(),
          session,
          tool: call.tool,
          call: clip(oneLine(step.text), 200),
        };
        effect.examples = [...effect.examples, firing].sort((a, b) => b.at.localeCompare(a.at)).slice(0, EXAMPLES);
      }
      effect.count++;
      tally(effect);
    };
    const read = CONTROLLERS[host].reader();
    try {
      readRecords<never>(file, {}, (record) => read(record).forEach(onEvent));
    } catch (error) {
      // The import has named each log that can't be read.
      if (!(error as NodeJS.ErrnoException).syscall) throw error;
    }
  }

  for (const { host, file, session } of mainLogs(ledger, scope, env)) replayLog(host, file, session);
  return { ...totals, byRule: [...effects.values()] };
}
