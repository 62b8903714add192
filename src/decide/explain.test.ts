import { describe, expect, it } from 'vitest';
import { askerWith } from '../../test/support/asker.js';
import { seededRandom } from '../core/statistics/random.js';
import { workerNamed } from '../policy/load.js';
import { decide, replayDecision } from './decide.js';
import { explainDecision } from './explain.js';
import { readDecision } from './load.js';

const SPEC = 'key: id\nsources: { a: { file: a.csv } }';
const GOOD = 'PICK: 1\nIt came first.\nEND OF REPORT';

async function explained(...replies) {
  const { asker, ledger, inForce, box, briefs } = await askerWith(
    { writer: () => replies.shift() },
    { files: { 'a.csv': 'id\n1\n10\n' } },
  );
  const plan = readDecision(SPEC, { file: 'd.yaml', folder: box.project });
  const decision = await decide(plan, { ledger: () => ledger, env: box.env });
  const result = await explainDecision(asker, workerNamed(inForce, 'writer'), plan, decision);
  expect({ ...result, note: null, gaps: [] }).toEqual(decision);
  expect(replayDecision(ledger, decision.id).note).toEqual(result.note);
  return { ...result, briefs: briefs.writer };
}

describe("a model's note", () => {
  it.each([
    GOOD,
    '**Pick:** `1`\n\nIt came first.\n\n**END OF REPORT**',
    '```\n1\nIt came first.\nEnd of report.\n```',
  ])('is kept as %j', async (reply) => {
    expect(await explained(reply)).toMatchObject({ note: { text: 'It came first.' }, gaps: [], briefs: { length: 1 } });
  });

  it.each([
    [{ text: GOOD, stop: 'length' }, 'cut off'],
    ['PICK: 1\nIt came', 'cut off'],
    [GOOD.replace('1', '10'), 'another pick, 10'],
    [`PICK: 10\n${GOOD}`, 'another pick, 10'],
    ['I agree that 1 is right.\nEND OF REPORT', 'did not repeat the pick'],
  ])('is retried once with a tighter brief after %j, then dropped', async (bad, why) => {
    const saved = await explained(bad, GOOD);
    expect(saved.note.text).toBe('It came first.');
    expect(saved.briefs[1].length).toBeLessThan(saved.briefs[0].length);
    expect(await explained(bad, bad, GOOD)).toMatchObject({
      note: null,
      gaps: [{ kind: 'note', message: expect.stringContaining(why) }],
    });
  });

  it('is not asked for again from a worker that is out of reach', async () => {
    expect(await explained({ status: 401, message: 'bad key' }, GOOD)).toMatchObject({
      note: null,
      briefs: { length: 1 },
    });
  });
});

it("delivers the rule's answer, and never a protected candidate, over 1,000 runs with outages and bad notes", async () => {
  const spec = JSON.stringify({
    key: 'id',
    sources: { shots: { file: 'shots.csv' }, approvals: { file: 'approvals.csv' }, load: { file: 'load.json' } },
    fields: { approved: 'bool', needs: 'list', priority: ['low', 'high'], queue: 'number' },
    exclude: [
      { id: 'approved', when: 'item.approved' },
      { id: 'high', when: 'item.priority == "high"' },
      { id: 'needed', when: 'dependents(item, "needs") > 0' },
    ],
    rank: [{ id: 'queue', by: 'item.queue', order: 'desc' }],
  });
  let reply = null;
  const { asker, ledger, inForce, box } = await askerWith({ writer: () => reply() });
  const plan = readDecision(spec, { file: 'd.json', folder: box.project });
  const seen = { picks: 0, none: 0, notes: 0, dropped: 0 };

  for (let seed = 0; seed < 1000; seed++) {
    const { below, sample } = seededRandom(seed);
    const oneIn = (n) => below(n) === 0;
    const total = 1 + below(12);
    const shots = Array.from({ length: total }, (_, id) => ({
      id,
      approved: oneIn(3),
      approvalLost: oneIn(8),
      priority: sample(['low', 'low', 'low', 'high', 'rush'])[0],
      needs: oneIn(3) ? below(total) : '',
      queue: oneIn(5) ? null : below(4),
    }));
    const whole = {
      'shots.csv': `id,needs,priority\n${shots.map(({ id, needs, priority }) => `${id},${needs},${priority}\n`).join('')}`,
      'approvals.csv': `id;approved\n${shots.map(({ id, approved, approvalLost }) => `${id};${approvalLost ? '' : approved}\n`).join('')}`,
      'load.json': JSON.stringify(shots.map(({ id, queue }) => ({ id, queue }))),
    };
    const up = { 'shots.csv': !oneIn(10), 'approvals.csv': !oneIn(10), 'load.json': !oneIn(3) };
    for (const [file, text] of Object.entries(whole))
      box.write({ [file]: up[file] ? text : sample(['', '<html>503', text.slice(0, -2)])[0] });
    if (!up['approvals.csv']) box.write({ 'approvals.csv': sample(['', '<html>503'])[0] });

    const isSafe = ({ id, approved, approvalLost, priority }) =>
      !approved && !approvalLost && priority === 'low' && !shots.some((other) => other.id !== id && other.needs === id);
    const queueOf = ({ queue }) => (up['load.json'] ? (queue ?? -1) : -1);
    const eligible = up['shots.csv'] && up['approvals.csv'] ? shots.filter(isSafe) : [];
    const best = eligible.find((shot) => eligible.every((other) => queueOf(other) <= queueOf(shot)));
    const expected = best ? String(best.id) : null;
    reply = () =>
      sample([
        `PICK: ${expected}\nFine.\nEND OF REPORT`,
        'PICK: 99\nBetter.\nEND OF REPORT',
        { text: 'PICK', stop: 'length' },
      ])[0];

    const decision = await decide(plan, { ledger: () => ledger, env: box.env });
    const { pick, note } = await explainDecision(asker, workerNamed(inForce, 'writer'), plan, decision);
    expect({ seed, pick }).toEqual({ seed, pick: expected });
    seen[pick === null ? 'none' : 'picks']++;
    if (pick !== null) seen[note ? 'notes' : 'dropped']++;
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(100);
}, 900_000);
