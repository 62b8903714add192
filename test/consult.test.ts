import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { gatherMaterial } from '../src/consult/material.js';
import { recordDispatch } from '../src/ledger/writable.js';
import { installAgents } from './support/agents.js';
import { askerWith, tableFor } from './support/asker.js';
import { scratch } from './support/scratch.js';
import { inTurn, scriptedApi } from './support/scripted-api.js';
import { AGENT_KINDS, KINDS } from './workers/kinds.js';

const ADVICE =
  '**Answer:** No.\n\n## Concerns\n1. It drops\n   the index.\n2. No lock.\n\n### Questions nobody asked\n- Who rolls back?\n\nEND OF REPORT';

describe('waybill consult', () => {
  it('asks advisers side by side, with the files and the diff, and names the one that is unavailable', async () => {
    let release = null;
    const bothAsked = new Promise((done) => {
      release = done;
    });
    const scripts = {
      first: () => bothAsked.then(() => ADVICE),
      cut: () => release() ?? { text: 'It depends on', stop: 'length' },
      limited: () => ({ status: 429, message: 'slow down', headers: { 'retry-after': '0' } }),
    };
    const files = { 'a.sql': 'old line\n', 'plan.md': 'the plan', '.gitignore': '.env\n' };
    const { box, briefs } = await askerWith(scripts, { files, git: true });
    box.write({ 'a.sql': 'new line\n', 'b.sql': 'a new file', '.env': 'a secret' });
    const args = [
      'consult',
      'Is it safe?',
      '--diff',
      '--files',
      'plan.md',
      '--worker',
      'first,cut',
      '--worker',
      'limited',
      '--json',
    ];
    const result = await box.waybill(args);

    expect(result.code).toBe(0);
    expect(result.json()).toMatchObject({
      sent: ['plan.md', 'git diff HEAD', 'b.sql (new file)'],
      advisers: [
        {
          status: 'answered',
          answer: 'No.',
          concerns: ['It drops\n   the index.', 'No lock.'],
          questions: ['Who rolls back?'],
        },
        { status: 'incomplete', answer: 'It depends on' },
        { status: 'unavailable' },
      ],
      gaps: [expect.stringContaining('output limit'), expect.stringMatching(/limited is unavailable: .*slow down/)],
    });
    expect(briefs.first[0]).toMatch(/the plan[\s\S]*\+new line[\s\S]*a new file[\s\S]*Is it safe\?/);
    expect(briefs.first[0]).not.toContain('a secret');
    expect(await box.waybill(['consult', 'Well?', '--worker', 'limited'])).toMatchObject({
      code: 3,
      stdout: expect.stringContaining('unavailable'),
    });
  });

  it('refuses material that is missing, too large or outside a root', async () => {
    const { project: cwd, env } = scratch({ files: { 'big.txt': 'x'.repeat(400_001), '../out.txt': 'x' }, git: true });
    const gather = (request) => expect(gatherMaterial({ cwd, env, ...request })).rejects;
    await gather({ files: ['nope.txt'] }).toThrow('no file matches');
    await gather({ files: ['*.txt'] }).toThrow('over the limit');
    await gather({ files: ['../out.txt'], root: cwd }).toThrow('outside the project');
    await gather({ diffFrom: 'HEAD' }).toThrow('nothing has changed');
    await gather({ diffFrom: '--output=x' }).toThrow('knows no commit');
  });

  it('leaves the tree unchanged when the real CLIs and a program try to write', async () => {
    const box = scratch({ files: { 'a.txt': 'readable words\n' }, git: true });
    installAgents(box);
    const workers = {
      program: { kind: 'command', command: ['sh', '-c', 'echo x > a.txt; echo Done.; echo END OF REPORT'] },
    };
    const apis = [];
    for (const name of AGENT_KINDS) {
      const { spec, read, write, shell } = KINDS[name];
      const at = (file) => join(box.project, file);
      const calls = [read(at('a.txt')), write(at(`${name}.txt`)), shell(`echo x > '${at('a.txt')}'`)];
      apis.push(await scriptedApi(inTurn(...calls.map((call) => ({ tools: [call] })), ADVICE)));
      workers[name] = spec(apis.at(-1).url);
    }
    box.write({ '../policy.json': JSON.stringify({ version: 1, workers }) });
    const result = await box.waybill([
      'consult',
      'Safe?',
      '--policy',
      '../policy.json',
      '--worker',
      Object.keys(workers).join(),
      '--json',
    ]);

    expect(result.json().gaps).toEqual([]);
    for (const { requests } of apis) {
      expect(requests.at(-1).turn).toBe(3);
      expect(requests.at(-1).text).toContain('readable words');
    }
    expect(box.git('status', '--porcelain', '--ignored')).toBe('');
  }, 120_000);
});

describe('waybill consult --labels', () => {
  it('labels blind, reports both kinds of disagreement, drafts contracts, and changes no class', async () => {
    const draft = (check) =>
      `\`\`\`yaml\nitems: src/*.ts\nstep: Rename it.\noutput: The files.\ncheck: '${check}'\n\`\`\``;
    const observer = (brief) => {
      if (brief.includes('as a contract'))
        return draft(brief.includes('was refused') ? 'touch ran && grep -q new "$ITEM"' : 'true');
      return tableFor(
        brief,
        (_, text) =>
          !text.includes('Skip') &&
          `${/Rename/.test(text) ? 'mechanical' : /Hmm/.test(text) ? 'unsure' : 'judgment'} | so it seems`,
      );
    };
    const { box, briefs, ledger } = await askerWith({ observer });
    const add = (times, row, prompt) => {
      for (let i = 0; i < times; i++)
        recordDispatch(ledger, { source: 'hook', verdict: 'refuted', modelRan: 'claude-haiku-4-5', ...row }, prompt);
    };
    add(4, { class: 'mechanical' }, 'Rename a to b.\n```waybill\nstep: Swap.\n```');
    add(1, { class: 'mechanical' }, 'Design the API, Haiku.');
    add(1, { class: 'mechanical' }, 'Hmm.');
    add(3, { class: 'judgment', modelRan: 'claude-opus-4-5' }, '```waybill\njudgment: SECRET REASON\n```\nReview it.');
    add(1, { id: 'dear', modelRan: 'claude-opus-4-5' }, 'Rename c to d.');
    add(1, {}, 'Rename e to f.');
    add(1, {}, 'Skip me.');
    add(1, { startedAt: 0 }, 'Long ago.');
    const classes = () => ledger.all("SELECT id, class, verdict FROM dispatches WHERE source = 'hook'");
    const before = classes();

    const result = (await box.waybill(['consult', '--labels', '--worker', 'observer', '--json'])).json();
    expect(result).toMatchObject({
      labelledBy: 'model',
      population: 12,
      overClaim: { count: 1, of: 5, high: expect.closeTo(0.7164, 4) },
      underClaim: { count: 1, of: 4 },
      table: { mechanical: { unsure: 1 }, unstated: { mechanical: 2, blank: 1 } },
      gaps: [expect.stringContaining('No label from observer for 1 dispatch')],
    });
    expect(result.labels.filter((each) => each.draft)).toMatchObject([
      { dispatchId: 'dear', draft: expect.stringContaining('grep'), draftFault: null },
    ]);
    expect(existsSync(join(box.project, 'ran'))).toBe(false);
    expect(briefs.observer[0]).toContain('step: Swap.');
    expect(briefs.observer[0]).not.toMatch(/SECRET|haiku|opus|refuted|waybill|dear|Long ago/i);
    expect(classes()).toEqual(before);
    expect((await box.waybill(['consult', '--labels', '--worker', 'observer'])).stdout).toMatch(
      /12 of 12 dispatches[\s\S]*model-labelled[\s\S]*Over-claim: 20.0%/,
    );
  });
});
