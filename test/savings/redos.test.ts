import { rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { importHistory } from '../../src/insight/import/import-history.js';
import { scanForRedos } from '../../src/insight/redos/scan.js';
import { aftermaths } from '../../src/ledger/aftermaths.js';
import { attempts } from '../../src/ledger/writable.js';
import { agentCall, agentResult, assistant, history, result, START, toolUse, user } from '../support/claude-logs.js';
import { renameContract } from '../support/claude-project.js';
import { describeWithTranscripts, transcripts } from '../support/real-logs.js';
import { scratch } from '../support/scratch.js';

const FILE = '/code/shop/src/cart.ts';
const LINES = Array.from({ length: 10 }, (_, index) => `const price${index} = rate * ${index};`);
const text = (lines) => lines.join('\n');
const write = (lines, file_path = FILE) => ['Write', { file_path, content: text(lines) }];
const edit = (from, to, failed) => ['Edit', { file_path: FILE, old_string: text(from), new_string: text(to) }, failed];
const replace = (amount, failed) => edit(LINES.slice(0, amount), ['const prices = table();'], failed);
const grep = (pattern) => ['Grep', { pattern }];
const shell = (command) => ['Bash', { command }];

/** Steps are `[tool, input, failed]`, a person's words, or `{prompt, does}` for a dispatch. Gives the first one's aftermath. */
async function aftermathOf(steps, prepare = () => {}) {
  const box = history();
  let clock = 0;
  const tick = (more) => ({ at: START + ++clock * 1000, ...more });
  const used = ([name, input, failed], more) => {
    const id = `t${clock}`;
    return [
      assistant(`msg_${id}`, tick({ block: toolUse(id, name, input), ...more })),
      result(id, 'ok', tick({ failed, ...more })),
    ];
  };
  const main = steps.flatMap((step, index) => {
    if (typeof step === 'string') return [user(step, tick())];
    if (Array.isArray(step)) return used(step);
    const { prompt = `Task ${index}`, does, logged = true } = step;
    const call = agentCall(`c${index}`, { prompt }, tick());
    const own = { isSidechain: true };
    const lines = [
      user(prompt, tick(own)),
      ...does.flatMap((each) => used(each, own)),
      assistant(`msg_w${index}`, tick(own)),
    ];
    if (logged) box.log(`s1/subagents/agent-w${index}.jsonl`, lines);
    return [call, agentResult(`c${index}`, `w${index}`, tick())];
  });
  const file = box.log('s1.jsonl', main);
  await importHistory(box.ledger, { env: box.env });
  const { id } = box.ledger.get('SELECT id FROM dispatches ORDER BY startedAt');
  prepare(box.ledger, id);
  await scanForRedos(box.ledger, { env: box.env });
  // What was found outlives the logs.
  rmSync(file);
  await scanForRedos(box.ledger, { env: box.env });
  return aftermaths.get(box.ledger, id) ?? { kind: 'unobservable' };
}

describe('a worker adds ten lines, then', () => {
  const worker = { does: [write(LINES)] };
  it.each([
    ['the dispatcher replaces 6', [replace(6)], 'overwrite'],
    ['the dispatcher replaces 3 and then 2 more', [replace(3), edit(LINES.slice(3, 5), [])], 'overwrite'],
    ['another worker writes the file anew', [{ does: [write(['export {};'])] }], 'overwrite'],
    ['git puts the file back', [shell('git checkout -- src/cart.ts')], 'overwrite'],
    [
      'a notification arrives, and 6 are replaced',
      ['<task-notification>x</task-notification>', replace(6)],
      'overwrite',
    ],
    ['the dispatcher replaces 1', [replace(1)], 'touch-up'],
    ['the dispatcher changes a part of 1', [edit(['rate * 3'], ['tax * 3'])], 'touch-up'],
    [
      'a formatter re-indents all',
      [
        edit(
          LINES,
          LINES.map((line) => `    ${line}`),
        ),
      ],
      'none',
    ],
    ['a formatter re-wraps all', [write(LINES.map((line) => line.replace('= ', '=\n  ')))], 'none'],
    ['the dispatcher reads them and runs the check', [['Read', { file_path: FILE }], shell('npm test')], 'none'],
    ['a person asks for a change, and 10 are replaced', ['Use a table.', replace(10)], 'none'],
    ['an edit of 10 fails', [replace(10, true)], 'none'],
    ['they are moved to another file', [write(LINES, '/code/shop/src/prices.ts'), replace(10)], 'none'],
    ['they are taken out and put back', [replace(10), edit(['const prices = table();'], LINES)], 'none'],
    ['they are committed, and the tree is cleaned', [shell('git commit -am x'), shell('git reset --hard')], 'none'],
  ])('%s', async (_, steps, kind) => {
    expect((await aftermathOf([worker, ...steps])).kind).toBe(kind);
  });

  it('keeps the evidence, and the response to charge', async () => {
    expect(await aftermathOf([worker, replace(6)])).toMatchObject({
      evidence: 'The controller took out 6 of the 10 lines that the worker added, in cart.ts.',
      quotes: LINES.slice(0, 5),
      responses: [expect.stringMatching(/^cc:msg_t/)],
    });
  });

  it('a recorded escalation replaces 10', async () => {
    const escalate = (ledger, dispatchId) =>
      attempts.insert(ledger, { dispatchId, reason: 'escalation', startedAt: START, endedAt: START });
    expect((await aftermathOf([worker, replace(10)], escalate)).kind).toBe('none');
  });

  it('its transcript is missing', async () => {
    expect((await aftermathOf([{ ...worker, logged: false }, replace(10)])).kind).toBe('unobservable');
  });
});

describe('work that is asked for again', () => {
  const review = (path, more = '') => ({
    prompt: `Review ${path} for faults in its rounding, as docs/money.md describes it.${more}`,
    does: [],
  });
  const rename = (items, more = '') => ({ prompt: renameContract(items) + more, does: [] });
  const lookup = { does: [grep('getUser'), grep('findUser'), shell('rg -n loadUser src')] };
  it.each([
    ['the same contract', [rename('a/*.js'), rename('a/*.js', '\nBe careful.')], 're-dispatch'],
    ['the same rule on other items', [rename('a/*.js'), rename('b/*.js')], 'none'],
    ['the same prompt', [review('a/cart.ts'), review('a/cart.ts')], 're-dispatch'],
    ['a like prompt', [review('a/cart.ts'), review('a/cart.ts', ' Look harder.')], 'similar-prompt'],
    ['one template for the next file', [review('a/cart.ts'), review('a/tax.ts')], 'none'],
    ['a second review after a fix', [review('a/cart.ts'), write(LINES), review('a/cart.ts')], 'none'],
    ['the same prompt after a person spoke', [review('a/cart.ts'), 'Again.', review('a/cart.ts')], 'none'],
    ['most of its searches', [lookup, grep('getUser'), shell('rg -n loadUser src | head')], 'repeated-search'],
    ['one of its searches', [lookup, grep('getUser')], 'none'],
    ['its searches, to check a change', [lookup, write(LINES), grep('getUser'), grep('findUser')], 'none'],
  ])('%s', async (_, steps, kind) => {
    expect((await aftermathOf(steps)).kind).toBe(kind);
  });
});

describeWithTranscripts('real transcripts', () => {
  it('raise no redo alarm', async () => {
    const box = scratch();
    box.env.CLAUDE_CONFIG_DIR = ['1.0', '2.1-early', '2.1-progress', '2.1-recent']
      .map((name) => `${transcripts}/claude-${name}`)
      .join();
    const { redos } = (await box.waybill(['savings', '--json'])).json();
    expect(redos).toEqual({ observed: 31, found: 0, suspected: 0, latest: [] });
  });
});
