import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { askerWith, exhibitsIn, tableFor } from './support/asker.js';
import { checkout, scratch } from './support/scratch.js';

describe('waybill audit', () => {
  const example = () => {
    const box = scratch();
    cpSync(join(checkout, 'examples/audit'), box.project, { recursive: true });
    return { box, audit: (...args) => box.waybill(['audit', '--policy', 'policy.yaml', ...args]) };
  };

  it('runs the offline example, the same from a spreadsheet export', async () => {
    const { box, audit } = example();
    const clean = await audit('audit.yaml', '--json');
    const result = clean.json();
    expect(clean.code).toBe(1);
    expect(result).toMatchObject({ counts: { items: 200, flagged: 14, sampled: 60 }, unsure: [{ item: 'INV-1088' }] });
    // The example's screen misses four invoices.
    expect(result.missedAtMost + result.findings.filter(({ via }) => via === 'sample').length).toBeGreaterThanOrEqual(
      4,
    );
    expect((await audit('--show', result.id, '--csv')).stdout.split('\n')).toHaveLength(202);
    expect((await box.waybill(['report', '--json'])).json().dispatches.twoStage.count).toBe(2);

    box.write({
      'invoices.csv': `\ufeff${box.read('invoices.csv').replaceAll(',', ';').replaceAll('\n', '\r\n;;\r\n')}`,
    });
    expect((await audit('audit.yaml', '--json')).json().items).toEqual(result.items);
  });

  it('projects the cost of scripts only once they have a price, and runs nothing', async () => {
    const { box, audit } = example();
    box.write({
      'worker.mjs': "import('node:fs').then((fs) => fs.writeFileSync(new URL('ran', import.meta.url), ''))",
    });
    expect(await audit('audit.yaml', '--dry-run')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/200 items[\s\S]*unknown, since no price is known for quick and careful/),
    });
    box.write({ [join(box.state, 'prices.yaml')]: 'workers: { quick: 0.25, careful: 2 }' });
    const { projectedCostUsd } = (await audit('audit.yaml', '--dry-run', '--json')).json();
    expect([projectedCostUsd, existsSync(join(box.project, 'ran'))]).toEqual([{ least: 5, most: 9 }, false]);
  });

  it.each([
    ['id\na\n\na\n', 'row 4 repeats the key `a` of row 2'],
    ['id,x\na,1\n,2\n', 'row 3 has no `id`'],
  ])('refuses %j', async (rows, message) => {
    const { box, audit } = example();
    box.write({ 'invoices.csv': rows });
    expect(await audit('audit.yaml')).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });

  it.each(['SIGKILL', 'SIGINT'])('resumes after %s, and asks about nothing twice that was answered', async (signal) => {
    let running = null;
    let rival = null;
    const screen = async (brief) => {
      if (briefs.screen.length !== 3) return tableFor(brief, (name) => (name === '5' ? 'flag | x' : 'seen |'));
      rival = await box.waybill(['audit', 'a.yaml']);
      running.child.kill(signal);
      return { hang: true };
    };
    const files = {
      'rows.csv': 'id\n1\n2\n3\n4\n5\n6\n',
      'a.yaml':
        '{ items: { file: rows.csv, key: id }, question: Bad?, screen: screen, judge: judge, sample: 0, parallel: 1, chunk: { items: 2 } }',
    };
    const { box, briefs, ledger } = await askerWith(
      { screen, judge: (brief) => tableFor(brief, () => 'problem | x') },
      { files },
    );
    running = box.waybill(['audit', 'a.yaml']);
    await running;
    expect(rival).toMatchObject({ code: 3, stderr: expect.stringContaining('already running') });

    const resumed = await box.waybill(['audit', 'a.yaml', '--json']);
    expect(resumed.stderr).toContain('Resuming');
    expect(resumed.json()).toMatchObject({
      findings: [{ item: '5' }],
      stages: { screen: { calls: 4, costUsd: null } },
    });
    expect(
      briefs.screen
        .flatMap(exhibitsIn)
        .map(([name]) => name)
        .join(''),
    ).toBe('12345656');
    expect(ledger.all('SELECT verdict FROM dispatches ORDER BY rowid').map(({ verdict }) => verdict)).toEqual([
      'abandoned',
      'unverified',
      'unverified',
    ]);
  });
});
