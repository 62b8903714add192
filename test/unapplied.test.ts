import { expect, it } from 'vitest';
import { HONEST, project } from './run/support.js';

const said = async (box, ...args) => (await box.waybill(args)).stdout;
const unapplied = async (box) =>
  (await box.waybill(['log', '--state', 'not-applied', '--json'])).json().map(({ id }) => id);

it('keeps accepted items in sight after a resolve, until they are all applied', async () => {
  const cheap = HONEST.replace('items.', "items.filter((item) => !item.includes('017')).");
  const box = project({ size: 30, workers: { cheap } });
  const { id } = (await box.run('--json')).json();
  const offer = new RegExp(`29 of 30 items accepted \\(29 files\\), and not applied.\n.*diff ${id}.*\n.*apply ${id}`);
  expect(await said(box, 'log', id)).toMatch(offer);
  expect(await said(box, 'resolve', id)).toMatch(offer);
  expect(await said(box, 'log')).toMatch(/resolved\*[\s\S]*\* Its work is not applied/);
  expect(await said(box, 'log', '--waiting')).toContain('The work of 1 run is not applied');

  await box.waybill(['apply', id, box.items[0]]);
  expect(await said(box, 'log', id)).toMatch(/28 of 29 files are not applied[\s\S]*waybill undo/);
  await box.waybill(['apply', id]);
  expect(await unapplied(box)).toEqual([]);
  await box.waybill(['undo', id]);
  expect(await unapplied(box)).toEqual([]);
  expect(await said(box, 'log', id)).toContain(`waybill apply ${id}`);
});

it('lists a kept patch and a sample until they are dismissed or on a branch, and loses neither', async () => {
  const box = project();
  const sample = (await box.run('--sample', '1', '--json')).json().id;
  expect(await said(box, 'log', sample)).toContain(`waybill run --resume ${sample}`);
  expect(await box.waybill(['resolve', sample])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--dismiss'),
  });
  expect(await unapplied(box)).toEqual([sample]);
  await box.waybill(['resolve', sample, '--dismiss']);
  expect(await unapplied(box)).toEqual([]);

  await box.waybill(['run', '--resume', sample, '--no-apply']);
  expect(await unapplied(box)).toEqual([sample]);
  expect((await box.waybill(['apply', sample, '--branch', 'kept'])).code).toBe(0);
  expect(await unapplied(box)).toEqual([]);
});
