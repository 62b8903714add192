import { expect, it } from 'vitest';
import { HONEST, LIAR, project, story, until } from './support.js';

const SPENT = 'console.error("You have hit your usage limit."); process.exit(1);';

/** Scripted workers, with the fallbacks that `falls` names. */
function withFallbacks(workers, falls, ladder, more = {}) {
  const specs = Object.entries(falls).map(([name, fallback]) => [
    name,
    { kind: 'command', command: ['node', `${name}.mjs`], fallback },
  ]);
  return project({ workers, policy: { ladder, workers: { ...Object.fromEntries(specs), ...more } } });
}

it('keeps the work that was done before the quota ran out, and passes over a fallback that cannot edit', async () => {
  const reader = { kind: 'api', model: 'small', fallback: 'other' };
  const workers = { cheap: `fix(items[0]); ${SPENT}`, other: HONEST };
  const box = withFallbacks(workers, { cheap: 'reader', other: 'cheap' }, ['cheap'], { reader });
  const result = (await box.run('--json')).json();
  expect([story(result), box.done()]).toEqual([['cheap first blocked', 'other fallback accepted'], box.items]);
  expect(box.calls()[1].items).toEqual(box.items.slice(1));
});

it('escalates from the rung that a fallback stood in for, and never to a fallback that has failed', async () => {
  const workers = { cheap: SPENT, dear: SPENT, other: LIAR };
  const box = withFallbacks(workers, { cheap: 'other', dear: 'other' }, ['cheap', 'dear']);
  const result = (await box.run('--json')).json();
  expect(story(result)).toEqual([
    'cheap first blocked',
    'other fallback refuted',
    'other retry refuted',
    'dear escalation blocked',
  ]);
  expect(result).toMatchObject({ verdict: 'blocked', why: expect.stringContaining('dear is short of quota') });

  box.setPolicy({ ladder: ['cheap', 'dear'] });
  box.write({ '../dear.mjs': box.read('../other.mjs').replace(/report\(\);$/, HONEST) });
  const resumed = (await box.waybill(['run', '--resume', '--json'])).json();
  expect([story(resumed).at(-1), box.done()]).toEqual(['dear resume accepted', box.items]);
});

it('takes no fallback for a failure that is not one of quota', async () => {
  const workers = { cheap: 'console.error("429: too many requests"); process.exit(1);', other: HONEST };
  const box = withFallbacks(workers, { cheap: 'other' }, ['cheap']);
  expect(story((await box.run('--json')).json())).toEqual(['cheap first blocked']);
});

it('can be stopped while it waits, and is then ready to resume', async () => {
  const box = project({ workers: { cheap: SPENT } });
  const running = box.run('--wait', '--json');
  let said = '';
  running.child.stderr.on('data', (text) => {
    said += text;
  });
  await until(() => said.includes('so the run waits 1 min'));
  running.child.kill('SIGINT');
  expect((await running).json()).toMatchObject({ verdict: 'abandoned', run: { resumable: true } });
  expect([box.calls().length, box.leftovers()]).toEqual([1, []]);
});
