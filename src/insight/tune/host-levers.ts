// The levers that are a host's own settings.
import { count, listSome, number } from '../../core/text.js';
import type { HostName } from '../../core/vocabulary.js';
import { HOST } from '../../hosts/index.js';
import type { Setup } from '../../hosts/installer.js';
import type { Lifetime, SettingEdit, Side } from '../../hosts/tuning.js';
import type { BaseKind } from '../../ledger/traces.js';
import { sum } from '../report/sums.js';
import type { Conversation } from './conversations.js';
import { type Estimator, hasDefinitions, type Range, type Settings } from './estimator.js';
import { NO_GAIN, type Proposal } from './proposal.js';

export interface HostCase {
  host: HostName;
  setup: Setup;
  estimator: Estimator;
  /** Tools, and skills as `skill:NAME`, that were ever called. */
  used: ReadonlySet<string>;
  isWorthIt(gain: Range | null): boolean;
}

type Draft = Omit<Proposal, 'lever' | 'host'>;

const CAP_TOKENS = 4000;
/** A piece that was on offer for fewer turns may just not have come up. */
const LEAST_TURNS_UNUSED = 100;
/** With fewer, a window under the safest would be fitted to where a few conversations happened to end. */
const LEAST_LONG_CONVERSATIONS = 10;
const LIFETIMES: Record<Lifetime, string> = { '5m': 'five minutes', '1h': 'an hour' };
const WHOSE: Record<Side, string> = { controller: "controller's", worker: "workers'" };
const KINDS = { tool: 'tool', mcp: 'MCP server', skill: 'skill' };

const thousands = (tokens: number): string => `${number(Math.round(tokens / 1000))}k`;
const turnsOf = (conversations: readonly Conversation[]): number => sum(conversations, ({ counted }) => counted.length);
const overridden = (by: string): Draft => ({ summary: `Left alone, since ${by} decides it.`, gain: NO_GAIN });

function historyOf({ host, estimator }: HostCase, side: Side): Conversation[] {
  return estimator.conversations.filter((each) => each.host === host && each.side === side);
}

function weighed(
  hostCase: HostCase,
  summary: string,
  change: Settings,
  edits: SettingEdit[],
): Draft & { change: object } {
  const settings = { [hostCase.host]: change };
  const gain = historyOf(hostCase, 'controller').length > 0 ? hostCase.estimator.gainOf(settings) : null;
  return { summary, gain, change: { edits: () => edits, settings } };
}

function window(hostCase: HostCase): Draft {
  const { safe, margin, present, edits } = HOST[hostCase.host].controls.window;
  const { value: formerTokens, overriddenBy } = present(hostCase.setup);
  if (overriddenBy) return overridden(overriddenBy);
  const history = historyOf(hostCase, 'controller');
  const options = safe.flatMap((windowTokens): Draft[] => {
    const reaching = history.filter(({ steps }) =>
      steps.some(({ context, counts }) => counts && context > windowTokens - margin),
    ).length;
    if (windowTokens >= formerTokens || (windowTokens < safe[0] && reaching < LEAST_LONG_CONVERSATIONS)) return [];
    const summary = `Lower the window from ${thousands(formerTokens)} to ${thousands(windowTokens)} tokens.`;
    const { gain, change } = weighed(hostCase, summary, { window: windowTokens }, edits(windowTokens));
    const caution =
      reaching > 0
        ? `${count(reaching, 'conversation')} would have been compacted sooner, and a summary loses detail.`
        : 'No conversation grew that long.';
    return [
      {
        summary,
        gain,
        caution: gain ? caution : undefined,
        change: { ...change, window: { windowTokens, formerTokens } },
      },
    ];
  });
  const [best] = options
    .filter(({ gain }) => hostCase.isWorthIt(gain))
    .sort((a, b) => (b.gain?.low ?? 0) - (a.gain?.low ?? 0));
  const safest = formerTokens > safe[0] ? options[0] : undefined;
  const summary = `The window is ${thousands(formerTokens)} tokens, and no lower one is shown to be safe and to pay.`;
  return best ?? safest ?? { summary, gain: NO_GAIN };
}

function cache(hostCase: HostCase, side: Side): Draft[] {
  const control = HOST[hostCase.host].controls.cache?.[side];
  if (!control) return side === 'worker' ? [] : [{ summary: 'It has no setting for this.', gain: NO_GAIN }];
  const { value: set, overriddenBy } = control.present(hostCase.setup);
  const now = hostCase.estimator.present[hostCase.host]?.[side] ?? '5m';
  const keep = (lifetime: Lifetime): Draft =>
    weighed(
      hostCase,
      `Keep the ${WHOSE[side]} cache for ${LIFETIMES[lifetime]}.`,
      { [side]: lifetime },
      control.edits(lifetime),
    );
  if (overriddenBy) return side === 'worker' ? [] : [overridden(overriddenBy)];
  const other = keep(now === '5m' ? '1h' : '5m');
  if (hostCase.isWorthIt(other.gain)) return [other];
  // Workers seldom pause, so theirs is changed only on evidence.
  if (side === 'worker') return [];
  if (now === '5m') return [other];
  if (set) return [{ summary: "The controller's cache is set to an hour already.", gain: NO_GAIN }];
  return [{ ...keep('1h'), caution: 'Your latest conversations had that already.' }];
}

/** The pieces that the newest log to list their kind still has, with the turns for which each was on offer. */
function offered(host: HostName, history: readonly Conversation[]): { kind: BaseKind; name: string; turns: number }[] {
  const { optional, seldomNeeded } = HOST[host].controls.tools;
  const turns = new Map<string, number>();
  for (const { base, counted } of history)
    for (const [kind, name] of base) turns.set(`${kind} ${name}`, (turns.get(`${kind} ${name}`) ?? 0) + counted.length);
  const newest = history.findLast(({ base }) => base.length > 0);
  const listed = (newest?.base ?? []).map(([kind, name]) => ({ kind, name, turns: turns.get(`${kind} ${name}`) ?? 0 }));
  if ((newest && hasDefinitions(newest)) || (history.length === 0 && !seldomNeeded)) return listed;
  const projected = Object.keys(optional).map((name) => ({ kind: 'tool' as const, name, turns: turnsOf(history) }));
  return [...projected, ...listed.filter(({ kind }) => kind !== 'tool')];
}

function tools(hostCase: HostCase): Draft {
  const { host, setup, used } = hostCase;
  const history = historyOf(hostCase, 'controller');
  const turns = turnsOf(history);
  const remove = HOST[host].controls.tools.remover(setup);
  const isUsed = (kind: BaseKind, name: string): boolean =>
    kind === 'mcp'
      ? [...used].some((each) => each.replace(/^skill:/, '').startsWith(`mcp__${name}__`))
      : used.has(kind === 'skill' ? `skill:${name}` : name);
  const unused = offered(host, history).flatMap((piece) => {
    const isKnown = piece.turns >= Math.min(turns, LEAST_TURNS_UNUSED);
    const removal = isKnown && !isUsed(piece.kind, piece.name) && remove(piece.kind, piece.name);
    return removal ? [{ ...piece, ...removal }] : [];
  });
  if (unused.length === 0) {
    if (turns === 0 && !HOST[host].controls.tools.seldomNeeded)
      return { summary: 'No history shows what goes unused.', gain: null };
    return { summary: 'Nothing unused is left that a setting can remove.', gain: NO_GAIN };
  }

  const named = Object.entries(KINDS).flatMap(([kind, word]) => {
    const names = unused.filter((piece) => piece.kind === kind).map(({ name }) => name);
    return names.length > 0 ? [`${count(names.length, word)} (${listSome(names, 4)})`] : [];
  });
  const removed = new Set(unused.flatMap(({ name, takes }) => takes.map((kind) => `${kind} ${name}`)));
  const summary = `Remove ${named.join(', ')}${turns > 0 ? ', which no log shows in use' : ''}.`;
  const draft = weighed(
    hostCase,
    summary,
    { removed },
    unused.map(({ edit }) => edit),
  );
  if (turns === 0) return draft;
  if (turns < LEAST_TURNS_UNUSED)
    return { ...draft, isDoubtful: true, caution: `${count(turns, 'turn')} can't show that they are never needed.` };
  const isProjected = unused.some(({ kind }) => kind === 'tool') && !history.every(hasDefinitions);
  const projection =
    "Where logs hold no tool definitions, this goes by today's sizes, and the tools may be newer than the logs.";
  return { ...draft, caution: `The model can't use them afterwards.${isProjected ? ` ${projection}` : ''}` };
}

function output(hostCase: HostCase): Draft {
  const { present, edits } = HOST[hostCase.host].controls.output;
  const { value, overriddenBy } = present(hostCase.setup);
  if (overriddenBy) return overridden(overriddenBy);
  if (value !== null && value <= CAP_TOKENS)
    return { summary: `Results are capped at ${number(value)} tokens already.`, gain: NO_GAIN };
  return {
    ...weighed(
      hostCase,
      `Cap each tool result at ${number(CAP_TOKENS)} tokens.`,
      { cap: CAP_TOKENS },
      edits(CAP_TOKENS),
    ),
    caution: 'It is never recommended: no log shows how often the model would fetch the rest.',
    isDoubtful: true,
  };
}

export function hostProposals(hostCase: HostCase): Proposal[] {
  const { host } = hostCase;
  return [
    { lever: 'window', host, ...window(hostCase) },
    ...[...cache(hostCase, 'controller'), ...cache(hostCase, 'worker')].map((draft) => ({
      lever: 'cache' as const,
      host,
      ...draft,
    })),
    { lever: 'tools', host, ...tools(hostCase) },
    { lever: 'output', host, ...output(hostCase) },
  ];
}
