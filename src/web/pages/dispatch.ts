import { html } from 'hono/html';
import { stringify } from 'yaml';
import { isWaybillError } from '../../core/errors.js';
import { count, dollars, number } from '../../core/text.js';
import type { Judgement } from '../../core/verdict/judge.js';
import { placeOf, type Weakened } from '../../core/verdict/weakened.js';
import { type DispatchDetail, describeInFull } from '../../dispatch/describe.js';
import { shortModel, tokenLine } from '../../insight/dispatch-text.js';
import { waysForward } from '../../insight/ways-forward.js';
import { aftermaths } from '../../ledger/aftermaths.js';
import type { DispatchRow } from '../../ledger/dispatches.js';
import { dispatchNamed } from '../../ledger/find-dispatches.js';
import type { Ledger } from '../../ledger/ledger.js';
import { threads } from '../../ledger/threads.js';
import { address, type Query } from '../address.js';
import { hostTitle } from '../filter-bar.js';
import type { PageData } from '../page-data.js';
import {
  badge,
  behind,
  bullets,
  type Content,
  card,
  commands,
  facts,
  fold,
  type Html,
  link,
  type Page,
  prose,
  sentence,
  time,
  toneOf,
  verbatim,
} from '../parts.js';
import { lastTurnCosts } from './coverage.js';
import { badges, nameOf } from './dispatches.js';
import { NotFound } from './failure.js';
import { patchCard } from './patch.js';
import { conditionOf } from './rule-text.js';
import { redoEvidence } from './savings.js';

const [MOST_PROBLEMS, MOST_ATTEMPTS] = [100, 200];
const REASONS = {
  first: 'First try',
  'send-back': 'Sent back',
  retry: 'Tried afresh',
  resume: 'Resumed',
  fallback: 'Fell back',
  escalation: 'Escalated',
};

function duration(from: string, to: string): string {
  const seconds = Math.max(0, (Date.parse(to) - Date.parse(from)) / 1000);
  return seconds < 90 ? `${seconds.toFixed(seconds < 10 ? 1 : 0)} s` : `${number(Math.round(seconds / 60))} min`;
}

function step(word: string, title: Content, aside: Content, body: Content): Html {
  return html`<li class="${toneOf(word)}"><div class="card"><header><h2>${title}</h2>${word && badge(word)}<span class="note">${aside}</span></header>${body}</div></li>`;
}

function gateStep(dispatch: DispatchDetail, condition: Content): Html {
  const { gated, action, rule, mode, arm, model, effort, source, startedAt, fault, verdict } = dispatch;
  const asked =
    model.asked && `${shortModel(model.asked)}${model.named === false && source !== 'run' ? ' (inherited)' : ''}`;
  if (!gated)
    return step(
      '',
      'No gate',
      time(startedAt),
      html`<p>No policy saw this dispatch.${asked && ` It asked for ${asked}.`}</p>`,
    );
  return step(
    verdict === 'denied' ? verdict : '',
    'Gate',
    time(startedAt),
    facts([
      [
        'Rule',
        rule
          ? html`${behind({ rule }, html`<code>${rule}</code>`)} (${action})${mode === 'observe' && ', observed only'}`
          : 'None matched, so it was allowed',
      ],
      ['When', condition],
      [
        'Model',
        model.chosen &&
          (asked && model.chosen !== model.asked ? `${asked} → ${shortModel(model.chosen)}` : (asked ?? model.chosen)),
      ],
      ['Effort', effort.chosen && [...new Set([effort.asked ?? 'unset', effort.chosen])].join(' → ')],
      ['Arm', arm && (arm === 'holdout' ? 'Held out, to measure the saving' : 'Routed')],
      ['Fault', fault && sentence(fault)],
    ]),
  );
}

function findingsOf(weakened: readonly Weakened[]): Content {
  const rows = weakened
    .slice(0, MOST_PROBLEMS)
    .map(
      (finding) =>
        html`<li><span class="badge ${finding.refutes ? 'bad' : 'warn'}">${finding.kind}</span> <code>${placeOf(finding)}</code> ${prose(finding.detail)}${!finding.refutes && html` <span class="note">Noted, and no ground for the verdict.</span>`}</li>`,
    );
  const more = weakened.length > MOST_PROBLEMS && html`<li>and ${number(weakened.length - MOST_PROBLEMS)} more</li>`;
  return rows.length > 0 && html`<h3>Findings in the change</h3><ul class="findings">${rows}${more}</ul>`;
}

function evidenceOf(judgement: Judgement, id: string): Content {
  const { ran, citations, questions, notes, weakened = [] } = judgement;
  const problems = judgement.problems.filter(({ weakening }) => !weakening);
  const named = new Set(problems.map(({ text }) => text));
  const listed = problems
    .slice(0, MOST_PROBLEMS)
    .map(
      ({ item, text, output }) =>
        html`<li>${item && html`<code>${item}</code> `}${prose(text)}${output && verbatim(output)}</li>`,
    );
  const more = problems.length > MOST_PROBLEMS && html`<li>and ${number(problems.length - MOST_PROBLEMS)} more</li>`;
  return [
    ran.map(
      ({ kind, command, failed, error }) =>
        html`<p class="run"><span>${kind}</span><code>${command}</code>${error ?? badge(failed > 0 ? 'fails' : 'passes')}</p>`,
    ),
    findingsOf(weakened),
    bullets(
      [...questions.map((text) => `Question: ${text}`), ...citations.filter((text) => !named.has(text))],
      'cautions',
    ),
    bullets(notes),
    problems.length > 0 &&
      fold(`${id}-problems`, count(problems.length, 'problem'), html`<ul>${listed}${more}</ul>`, problems.length <= 4),
  ];
}

function attemptStep(dispatch: DispatchDetail, index: number): Html {
  const attempt = dispatch.attempts[index] as DispatchDetail['attempts'][number];
  const isLast = index === dispatch.attempts.length - 1;
  const { worker, model, reason, chunk, items, evidence, report, patch, startedAt, endedAt, ending, why } = attempt;
  const id = `attempt-${index + 1}`;
  const effort = attempt.effort.ran ?? attempt.effort.chosen;
  const aside = [
    effort && `${effort} effort`,
    chunk !== null && `chunk ${chunk}`,
    items?.length && count(items.length, 'item'),
    endedAt && duration(startedAt, endedAt),
    endedAt && `${attempt.costUsd === null ? 'cost ' : ''}${dollars(attempt.costUsd)}`,
  ];
  const explained = why ?? (ending && ending.kind !== 'whole' && ending.why);
  const title = `${REASONS[reason]} ${['escalation', 'send-back', 'fallback'].includes(reason) ? 'to' : 'on'} ${shortModel(model.ran ?? worker ?? 'an unknown model')}`;
  return step(attempt.verdict ?? (endedAt ? 'not judged' : 'running'), title, aside.filter(Boolean).join(' · '), [
    explained && html`<p>${sentence(explained)}${attempt.falseDone && html` <b>The worker had said done.</b>`}</p>`,
    evidence && evidenceOf(evidence, id),
    patch &&
      html`<p><a href="${address('dispatch', { id: dispatch.id, attempt: String(index + 1) })}#patch">Show this attempt’s patch</a></p>`,
    report && fold(`${id}-report`, 'The worker’s report', verbatim(report), isLast),
  ]);
}

function rowNamed(ledger: Ledger, id = ''): DispatchRow {
  try {
    return dispatchNamed(ledger, id);
  } catch (error) {
    throw isWaybillError(error) ? new NotFound('dispatch') : error;
  }
}

function whyUnknown({ costUsd, attempts }: DispatchDetail): Content {
  if (costUsd !== null) return null;
  const silent = attempts.filter(({ tokens }) => tokens === null);
  if (silent.some(({ endedAt }) => endedAt === null)) return ': its worker has logged no usage yet';
  if (silent.length === 0) return ': its model has no known price';
  return silent.length === attempts.length
    ? ': its worker left no usage'
    : `: ${count(silent.length, 'attempt')} left no usage`;
}

function hasConversation(ledger: Ledger, session: string): boolean {
  return threads.where(ledger, "session = ? AND kind = 'main'", session).length > 0;
}

function changeOf(ledger: Ledger, dispatch: DispatchDetail, query: Query): Promise<Html> | Content {
  const { id, source, attempts, contract } = dispatch;
  if (attempts.some(({ patch }) => patch))
    return patchCard(ledger, id, Number.parseInt(query.attempt ?? '', 10) || undefined);
  const mayHaveEdited =
    attempts.length > 0 && (contract || attempts.some(({ evidence }) => evidence?.weakened?.length));
  const note =
    'A host’s subagent edits your files in place, so Waybill keeps no patch. `git diff` shows what is there now.';
  return source === 'hook' && mayHaveEdited ? card('The patch', null, { note }) : null;
}

export async function dispatchPage(data: PageData, query: Query): Promise<Page> {
  const { ledger, prices } = data;
  const row = rowNamed(ledger, query.id);
  const dispatch = describeInFull(ledger, prices, row);
  const { id, attempts, contract, prompt, resolved, why } = dispatch;
  const after = aftermaths.get(ledger, id);
  const { unapplied, ways } = waysForward(ledger, dispatch);
  const steps = [
    gateStep(dispatch, await conditionOf(dispatch, ledger.home)),
    attempts.slice(0, MOST_ATTEMPTS).map((_, index) => attemptStep(dispatch, index)),
    attempts.length > MOST_ATTEMPTS &&
      step(
        '',
        count(attempts.length - MOST_ATTEMPTS, 'more attempt'),
        '',
        prose(`\`waybill log ${id}\` shows them all.`),
      ),
    after?.at && step(after.kind, 'Afterwards', time(after.at), redoEvidence(after)),
    resolved && step('', 'Resolved by a person', time(resolved.at), resolved.note && html`<p>${resolved.note}</p>`),
  ];
  const floorUsd = dispatch.costUsd === null && lastTurnCosts(data, [id]).get(id);
  const contractText = contract && stringify(contract, { lineWidth: 0 });
  const about = facts([
    ['Id', html`<code>${id}</code>`],
    [
      'Class',
      [dispatch.class, dispatch.checkable && 'checkable', dispatch.items && count(dispatch.items, 'item')]
        .filter(Boolean)
        .join(', '),
    ],
    ['Role', dispatch.role && behind({ role: dispatch.role }, dispatch.role)],
    ['From', [dispatch.source, dispatch.host && hostTitle(dispatch.host), dispatch.route].filter(Boolean).join(', ')],
    ['Part of', row.source === 'audit' && row.groupId && link('audit', { id: row.groupId }, 'an audit')],
    [
      'Sent by',
      row.session &&
        hasConversation(ledger, row.session) &&
        link('conversation', { id: row.session }, 'this conversation'),
    ],
    ['Project', dispatch.project],
    [
      'Cost',
      attempts.length > 0 && [
        dollars(dispatch.costUsd),
        whyUnknown(dispatch),
        floorUsd ? `. Its last turn alone cost ${dollars(floorUsd)}` : null,
      ],
    ],
    ['Tokens', dispatch.tokens && tokenLine(dispatch.tokens)],
  ]);
  return {
    title: nameOf(dispatch),
    lead: html`${badges(dispatch)} ${why && sentence(why)}`,
    body: html`${
      ways.length > 0 &&
      html`<div class="grid">${card(dispatch.next === 'person' ? 'Waits for you' : 'What you can do', [unapplied && html`<p>${prose(unapplied)}</p>`, commands(ways)])}</div>`
    }<div class="split"><div><ol class="timeline" aria-label="Timeline">${steps}</ol>${await changeOf(ledger, dispatch, query)}</div><aside>${[
      card('About', [about, bullets(dispatch.gaps, 'cautions')]),
      contractText && card('Contract', verbatim(contractText)),
      (!prompt || prompt.trim() !== contractText?.trim()) &&
        card(
          'Prompt',
          prompt ? verbatim(prompt) : html`<p class="note">It was not recorded, or the host encrypted it.</p>`,
        ),
    ]}</aside></div>`,
  };
}
