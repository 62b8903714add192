import { expect, it } from 'vitest';
import { Ledger } from '../../src/ledger/ledger.js';
import {
  agentCall,
  bash,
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

const FILES = sourceFiles(2);
const LIMITED = '---\nname: limited\ndescription: Stops early.\nmaxTurns: 2\n---\nWork.\n';
const narrated = { text: 'Let me look.', ...renaming(FILES.slice(0, 1)) };
const slotsHeld = (box) =>
  new Ledger(box.state).get('SELECT count(*) AS held FROM attempts WHERE slotUntil IS NOT NULL').held;

const ENDINGS = {
  'the output limit': {
    reply: { text: '| item | status |', stop: 'length' },
    verdicts: ['incomplete'],
    why: /output limit/,
  },
  'a stream dropped inside a block': {
    reply: { text: 'Half an ans', cut: 'inside' },
    verdicts: ['blocked'],
    why: /could not run/,
  },
  'a stream dropped after a block': {
    reply: { text: 'Half an answer.', cut: 'after' },
    verdicts: ['blocked'],
    why: /could not run/,
  },
  '429': { reply: { status: 429 }, verdicts: ['blocked'], why: /429/ },
  '500': { reply: { status: 500 }, verdicts: ['blocked'], why: /500/ },
  'a refusal': { reply: { text: '', stop: 'refusal' }, verdicts: ['blocked'], why: /could not run/ },
  'an empty answer': { reply: { text: '' }, verdicts: ['incomplete', 'incomplete'], why: /empty/ },
  'the turn limit': { reply: bash('true'), role: 'limited', verdicts: ['incomplete'], why: /turn limit/ },
};

it.each([false, true])('judges every ending and frees its slot (background: %s)', async (run_in_background) => {
  const names = Object.keys(ENDINGS);
  const folder = (name) => `part${names.indexOf(name)}`;
  const files = withOldName(names.flatMap((name) => sourceFiles(2, folder(name))));
  const box = await installedProject({ files: { ...files, '.claude/agents/limited.md': LIMITED } });
  const calls = names.map((name) =>
    agentCall(renameContract(`${folder(name)}/*.js`), {
      description: name,
      run_in_background,
      subagent_type: ENDINGS[name].role ?? 'general-purpose',
    }),
  );
  const { told } = await converse(box, {
    controller: inTurn({ tools: calls }, 'Done.'),
    worker(request) {
      // The prompt also holds the host's git status, which names what faster siblings have edited.
      const [item] = itemsGiven(request.prompt);
      const name = names.find((each) => item.startsWith(`${folder(each)}/`));
      return inTurn({ ...narrated, ...renaming([`${folder(name)}/f01.js`]) }, ENDINGS[name].reply)(request);
    },
  });

  const logged = await box.log();
  expect(logged).toHaveLength(names.length);
  for (const { description, attempts, verdict, next, why } of logged) {
    const { verdicts, why: reason } = ENDINGS[description];
    expect({ description, verdicts: attempts.map((attempt) => attempt.verdict), why }).toEqual({
      description,
      verdicts,
      why: expect.stringMatching(reason),
    });
    expect(next).toBe(verdict === 'blocked' ? 'none' : 'escalate');
    expect(told).toContain(`(${description}) is ${verdict}`);
    expect(box.read(`${folder(description)}/f01.js`)).toContain('newName');
  }
  expect(slotsHeld(box)).toBe(0);
});

it('tells the controller when an answer with no contract is cut off, and sends nothing back', async () => {
  const box = await installedProject();
  const { told, workers } = await converse(box, {
    controller: inTurn({ tools: [agentCall('Review the parser.')] }, 'Done.'),
    worker: inTurn({ text: 'Let me look.', ...bash('true') }, { text: '' }),
  });
  expect(told).toContain('is incomplete: the answer is empty');
  expect(workers.some(({ text }) => text.includes('Waybill did not accept'))).toBe(false);
  expect(await box.log()).toMatchObject([{ verdict: 'incomplete', next: 'none', attempts: [{}] }]);
});

it('accepts finished work though the API fails before its report', async () => {
  const box = await installedProject({ files: withOldName(FILES) });
  await converse(box, {
    controller: inTurn({ tools: [agentCall(renameContract())] }, 'Done.'),
    worker: inTurn(renaming(FILES), { status: 500 }),
  });
  expect(await box.log()).toMatchObject([{ verdict: 'accepted' }]);
});

it('abandons the dispatch of a host that is killed, and frees its slot', async () => {
  const box = await installedProject({
    files: withOldName(FILES),
    policy: 'checks: { allow: ["grep *"] }\nlimits: { parallel: 1 }',
  });
  const controller = inTurn({ tools: [agentCall(renameContract())] }, 'Done.');
  let host = null;
  await converse(box, {
    controller,
    onStart(child) {
      host = child;
    },
    worker() {
      host.kill('SIGKILL');
      return { hang: true };
    },
  });
  expect(slotsHeld(box)).toBe(1);
  await converse(box, { controller, worker: inTurn(renaming(FILES), reportOn(FILES)) });
  expect(await box.log()).toMatchObject([
    { verdict: 'abandoned', why: 'its host was killed' },
    { verdict: 'accepted' },
  ]);
});
