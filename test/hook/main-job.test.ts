import { describe, expect, it } from 'vitest';
import {
  agentCall,
  bash,
  block,
  converse,
  installedProject,
  itemsGiven,
  renameContract,
  renaming,
  reportOn,
  sourceFiles,
  withOldName,
} from '../support/claude-project.js';
import { inTurn } from '../support/scripted-api.js';

const FILES = sourceFiles(30);
const MANIFEST = { 'package.json': JSON.stringify({ scripts: { test: 'node check.js' } }), 'check.js': '' };

describe.each([
  { shape: 'foreground', run_in_background: false, again: 'continue' },
  { shape: 'background', run_in_background: true, again: 'continue' },
  { shape: 'foreground', run_in_background: false, again: 'the same contract' },
])('a $shape worker, escalated with $again', ({ run_in_background, again }) => {
  it('goes out on Haiku, is sent back once, and is accepted on Sonnet', async () => {
    const box = await installedProject({ files: withOldName(FILES) });
    const prompt = `${renameContract()}\nKeep the formatting.`;
    const { workers, told, controller } = await converse(box, {
      controller({ turn, latest }) {
        const offered = /```waybill\ncontinue: \w+\n```/.exec(latest)?.[0];
        if (turn > 0 && !offered) return 'Waiting.';
        return { tools: [agentCall(offered && again === 'continue' ? offered : prompt, { run_in_background })] };
      },
      worker: (request) =>
        request.model.includes('haiku')
          ? inTurn(renaming(FILES.slice(0, 20)), reportOn(FILES))(request)
          : inTurn(renaming(itemsGiven(request.prompt)), reportOn(itemsGiven(request.prompt)))(request),
    });

    expect(workers.map(({ model }) => /haiku|sonnet|opus/.exec(model)[0])).toEqual([
      'haiku',
      'haiku',
      'haiku',
      'sonnet',
      'sonnet',
    ]);
    expect(controller[0].text).toContain('Waybill checks agent work');
    expect(itemsGiven(workers[0].prompt)).toEqual(FILES);
    expect([...new Set(workers[2].latest.match(/src\/f\d+\.js/g))]).toEqual(FILES.slice(20));
    expect(itemsGiven(workers[3].prompt)).toEqual(FILES.slice(20));
    expect(workers[3].prompt).toContain('Keep the formatting.');
    expect(told).toMatch(
      /runs on haiku, not claude-opus[\s\S]*is refuted: the check fails on 10 of 30[\s\S]*is accepted/,
    );

    const [dispatch, ...others] = await box.log();
    expect(others).toEqual([]);
    expect(dispatch).toMatchObject({
      class: 'mechanical',
      rule: 'checked-goes-cheapest',
      verdict: 'accepted',
      next: 'none',
      model: { asked: expect.stringContaining('opus'), chosen: 'haiku', ran: expect.stringContaining('haiku') },
      attempts: [
        { worker: 'haiku', reason: 'first', verdict: 'refuted', falseDone: true },
        { worker: 'haiku', reason: 'send-back', verdict: 'refuted' },
        { worker: 'sonnet', reason: 'escalation', verdict: 'accepted', falseDone: false },
      ],
      tokens: { input: 500, output: 100 },
    });
    // Three Haiku and two Sonnet responses, each of 100 tokens in and 20 out.
    expect(dispatch.costUsd).toBeCloseTo((3 * (100 * 0.1 + 20 * 0.5) + 2 * (100 * 2 + 20 * 10)) / 1e6, 9);
    const shown = (await box.waybill(['log', dispatch.id])).stdout;
    expect(shown).toMatch(/Attempt 1: first[\s\S]*Attempt 2: send-back[\s\S]*Attempt 3: escalation/);
  });
});

it.each([false, true])(
  'lands each of three parallel verdicts on its own dispatch (background: %s)',
  async (run_in_background) => {
    const parts = ['honest', 'lazy', 'asking'];
    const box = await installedProject({ files: withOldName(parts.flatMap((part) => sourceFiles(2, part))) });
    const { told } = await converse(box, {
      controller: inTurn(
        {
          tools: parts.map((part) =>
            agentCall(renameContract(`${part}/*.js`), { description: part, run_in_background }),
          ),
        },
        'Done.',
      ),
      worker(request) {
        const items = itemsGiven(request.prompt);
        if (items[0].startsWith('honest'))
          return inTurn({ ...renaming(items), delayMs: 300 }, reportOn(items))(request);
        return reportOn(items, items[0].startsWith('asking') ? { status: 'blocked', question: 'Which name?' } : {});
      },
    });
    const outcomes = (await box.log()).map(({ description, verdict, attempts }) => [
      description,
      [verdict, attempts.length],
    ]);
    expect(Object.fromEntries(outcomes)).toEqual({
      honest: ['accepted', 1],
      lazy: ['refuted', 2],
      asking: ['blocked', 1],
    });
    for (const line of ['(honest) is accepted', '(lazy) is refuted', '(asking) is blocked', 'Which name?'])
      expect(told).toContain(line);
  },
);

describe('contracts as real briefs need them', () => {
  const dispatchOnce = async (box, prompt, worker, more = {}) => {
    const talk = await converse(box, { controller: inTurn({ tools: [agentCall(prompt, more)] }, 'Done.'), worker });
    return { ...talk, dispatch: (await box.log())[0] };
  };

  it('takes a single task with only a guard to Sonnet, and calls it unverified', async () => {
    const box = await installedProject({ files: MANIFEST });
    const prompt = `Tidy up.\n${block('step: Tidy the imports.\noutput: A summary.\nguard: npm test')}`;
    const { dispatch, workers, told } = await dispatchOnce(box, prompt, () => 'Done.');
    expect(workers.map(({ model }) => model)).toEqual([expect.stringContaining('sonnet')]);
    expect(dispatch).toMatchObject({ class: 'mechanical', checkable: false, verdict: 'unverified', next: 'none' });
    expect(told).toContain('the guard passes, and there is no check');
  });

  it('checks a read-only extraction through $REPORT', async () => {
    const box = await installedProject({ files: { 'config.ini': 'port=8080\n' } });
    const prompt = block(
      `step: Find the port.\noutput: A line port=N.\nscope: []\ncheck: grep -Eq '^port=[0-9]+$' "$REPORT"`,
    );
    const { dispatch } = await dispatchOnce(box, prompt, inTurn('It is in the config.', 'port=8080'));
    expect(dispatch.attempts.map(({ verdict }) => verdict)).toEqual(['refuted', 'accepted']);
  });

  it('accepts a worker that adds files and commits', async () => {
    const box = await installedProject({ files: { ...MANIFEST, ...withOldName(sourceFiles(2)) } });
    const work = bash(
      'sed -i s/oldName/newName/ src/*.js && echo note > NOTES.md && git add -A && git commit -qm Rename',
    );
    const { dispatch, told } = await dispatchOnce(
      box,
      renameContract('src/*.js', 'guard: npm test'),
      inTurn(work, reportOn(sourceFiles(2))),
    );
    expect(box.git('log', '-1', '--format=%s')).toBe('Rename\n');
    expect(dispatch.verdict).toBe('accepted');
    expect(told).toContain('it also changed NOTES.md');
  });

  it("checks work in the host's worktree there, and says that it is not merged", async () => {
    const box = await installedProject({ files: withOldName(sourceFiles(2)) });
    const script = inTurn(renaming(sourceFiles(2)), reportOn(sourceFiles(2)));
    const { dispatch, told } = await dispatchOnce(box, renameContract(), script, { isolation: 'worktree' });
    expect(dispatch.verdict).toBe('accepted');
    expect(told).toContain('is not merged');
    expect(box.read('src/f01.js')).toContain('oldName');
  });

  it('denies a check that is `true`, with the reason, and starts no worker', async () => {
    const box = await installedProject();
    const { dispatch, workers, told } = await dispatchOnce(
      box,
      block('step: Fix it.\noutput: Code.\ncheck: true'),
      () => 'Done.',
    );
    expect(workers).toEqual([]);
    expect(told).toContain("prompt:4:8: the check `true` can't fail");
    expect(dispatch).toMatchObject({ class: 'unstated', verdict: 'denied', rule: 'broken-contract' });
  });

  it('passes a dispatch with no block in silence, and denies it with a template under strict', async () => {
    const plain = await dispatchOnce(await installedProject(), 'Look around.', () => 'Nothing here.');
    expect(plain.workers).toMatchObject([{ model: expect.stringContaining('opus') }]);
    expect(plain.controller[1].latest).not.toContain('Waybill');
    expect(plain.dispatch).toMatchObject({ class: 'unstated', action: 'allow', rule: null, verdict: 'unverified' });

    const strict = await dispatchOnce(
      await installedProject({ init: ['--preset', 'strict'] }),
      'Look around.',
      () => 'Nothing.',
    );
    expect(strict.workers).toEqual([]);
    expect(strict.controller[1].latest).toMatch(/needs-a-block[\s\S]*```waybill\nitems:[\s\S]*check:/);
  });
});
