import { html } from 'hono/html';
import { stringify } from 'yaml';
import { count, dollars, number } from '../../core/text.js';
import type { Judgement } from '../../core/verdict/judge.js';
import { type DispatchDetail, describeInFull } from '../../dispatch/describe.js';
import { shortModel, tokenLine, verdictWord } from '../../insight/dispatch-text.js';
import { aftermaths } from '../../ledger/aftermaths.js';
import { dispatchNamed } from '../../ledger/find-dispatches.js';
import type { PageData } from '../page-data.js';
import {
  badge,
  bullets,
  type Content,
  card,
  facts,
  fold,
  type Html,
  link,
  type Page,
  prose,
  type Query,
  time,
  toneOf,
  verbatim,
} from '../parts.js';
import { nameOf } from './dispatches.js';
import { redoEvidence } from './savings.js';

const [MOST_PROBLEMS, MOST_ATTEMPTS] = [100, 200];
const REASONS = {
  first: 'First try',
  'send-back': 'Sent back',
  retry: 'Tried afresh',
  resume: 'Resumed',
  escalation: 'Escalated',
};

export function sentence(text: string): Html {
  return prose(
    text
      .trim()
      .replace(/^[a-z]+ /, (word) => word[0]?.toUpperCase() + word.slice(1))
      .replace(/[^.?!]$/, '$&.'),
  );
}

function duration(from: string, to: string): string {
  const seconds = Math.max(0, (Date.parse(to) - Date.parse(from)) / 1000);
  return seconds < 90 ? `${seconds.toFixed(seconds < 10 ? 1 : 0)} s` : `${number(Math.round(seconds / 60))} min`;
}

function step(word: string, title: Content, aside: Content, body: Content): Html {
  return html`<li class="${toneOf(word)}"><div class="card"><header><h2>${title}</h2>${word && badge(word)}<span class="note">${aside}</span></header>${body}</div></li>`;
}

function gateStep({ gated, action, rule, mode, arm, model, source, startedAt, fault, verdict }: DispatchDetail): Html {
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
          ? html`<code>${rule}</code> (${action})${mode === 'observe' && ', observed only'}`
          : 'None matched, so it was allowed',
      ],
      [
        'Model',
        model.chosen &&
          (asked && model.chosen !== model.asked ? `${asked} → ${shortModel(model.chosen)}` : (asked ?? model.chosen)),
      ],
      ['Arm', arm && (arm === 'holdout' ? 'Held out, to measure the saving' : 'Routed')],
      ['Fault', fault && sentence(fault)],
    ]),
  );
}

function evidenceOf({ ran, problems, citations, questions, notes }: Judgement, id: string): Content {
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
    bullets(
      [...questions.map((text) => `Question: ${text}`), ...citations.filter((text) => !named.has(text))],
      'cautions',
    ),
    bullets(notes),
    problems.length > 0 &&
      fold(`${id}-problems`, count(problems.length, 'problem'), html`<ul>${listed}${more}</ul>`, problems.length <= 4),
  ];
}

function attemptStep(attempt: DispatchDetail['attempts'][number], index: number, isLast: boolean): Html {
  const { worker, model, reason, chunk, items, evidence, report, patch, startedAt, endedAt, ending, why } = attempt;
  const id = `attempt-${index + 1}`;
  const aside = [
    chunk !== null && `chunk ${chunk}`,
    items?.length && count(items.length, 'item'),
    endedAt && duration(startedAt, endedAt),
    endedAt && `${attempt.costUsd === null ? 'cost ' : ''}${dollars(attempt.costUsd)}`,
  ];
  const explained = why ?? (ending && ending.kind !== 'whole' && ending.why);
  const title = `${REASONS[reason]} ${reason === 'escalation' || reason === 'send-back' ? 'to' : 'on'} ${shortModel(model.ran ?? worker ?? 'an unknown model')}`;
  return step(attempt.verdict ?? (endedAt ? 'not judged' : 'running'), title, aside.filter(Boolean).join(' · '), [
    explained && html`<p>${sentence(explained)}${attempt.falseDone && html` <b>The worker had said done.</b>`}</p>`,
    evidence && evidenceOf(evidence, id),
    patch && html`<p class="run"><span>patch</span><code>${patch}</code></p>`,
    report && fold(`${id}-report`, 'The worker’s report', verbatim(report), isLast),
  ]);
}

export function dispatchPage({ ledger, prices }: PageData, query: Query): Page {
  const row = dispatchNamed(ledger, query.id ?? '');
  const dispatch = describeInFull(ledger, prices, row);
  const { id, attempts, contract, prompt, resolved, why } = dispatch;
  const after = aftermaths.get(ledger, id);
  const steps = [
    gateStep(dispatch),
    attempts
      .slice(0, MOST_ATTEMPTS)
      .map((attempt, index) => attemptStep(attempt, index, index === attempts.length - 1)),
    attempts.length > MOST_ATTEMPTS &&
      step(
        '',
        count(attempts.length - MOST_ATTEMPTS, 'more attempt'),
        '',
        prose(`\`waybill log ${id}\` shows them all.`),
      ),
    after?.at && step(after.kind, 'Afterwards', time(after.at), redoEvidence(after)),
    dispatch.next === 'person' &&
      step(
        'waiting',
        'Waits for you',
        '',
        html`<p>When you have dealt with it, run ${prose(`\`waybill resolve ${id} --note "…"\``)}</p>`,
      ),
    resolved && step('', 'Resolved by a person', time(resolved.at), resolved.note && html`<p>${resolved.note}</p>`),
  ];
  const about = facts([
    ['Id', html`<code>${id}</code>`],
    [
      'Class',
      [dispatch.class, dispatch.checkable && 'checkable', dispatch.items && count(dispatch.items, 'item')]
        .filter(Boolean)
        .join(', '),
    ],
    ['Role', dispatch.role],
    ['From', [dispatch.source, dispatch.host, dispatch.route].filter(Boolean).join(', ')],
    ['Part of', row.source === 'audit' && row.groupId && link('audit', { id: row.groupId }, 'an audit')],
    ['Project', dispatch.project],
    ['Cost', attempts.length > 0 && dollars(dispatch.costUsd)],
    ['Tokens', dispatch.tokens && tokenLine(dispatch.tokens)],
  ]);
  return {
    title: nameOf(dispatch),
    tab: 'dispatches',
    lead: html`${badge(verdictWord(dispatch))} ${why && sentence(why)}`,
    body: html`<div class="split"><ol class="timeline" aria-label="Timeline">${steps}</ol><aside>${[
      card('About', [about, bullets(dispatch.gaps, 'cautions')]),
      contract && card('Contract', verbatim(stringify(contract, { lineWidth: 0 }))),
      card(
        'Prompt',
        prompt ? verbatim(prompt) : html`<p class="note">It was not recorded, or the host encrypted it.</p>`,
      ),
    ]}</aside></div>`,
  };
}
