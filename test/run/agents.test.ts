import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useClaudeCode } from '../support/agents.js';
import { describeWith } from '../support/programs.js';
import { scriptedApi } from '../support/scripted-api.js';
import { CONTRACT, HONEST, project, story } from './support.js';

const itemsIn = (text) => [...new Set(text.match(/(?<=^- )src\/f\d+\.txt/gm))];
const table = (items, end = 'END OF REPORT') =>
  `| item | status | files | verified | questions |\n|---|---|---|---|---|\n${items.map((item) => `| ${item} | done | | | |\n`).join('')}${end}`;
const edit = (items) => ({ tools: [{ name: 'Bash', input: { command: `sed -i s/old/new/ ${items.join(' ')}` } }] });

describe('real Claude Code as the worker', () => {
  it('is sent back in its own conversation, then escalated, and priced', async () => {
    const box = project({ policy: { ladder: ['haiku', 'sonnet'] } });
    const api = await scriptedApi(({ model, turn, prompt }) => {
      const items = itemsIn(prompt);
      return turn > 0 ? table(items) : edit(model.includes('haiku') ? items.slice(0, 3) : items);
    });
    useClaudeCode(box, api);
    const result = (await box.run('--json')).json();
    expect(story(result)).toEqual(['haiku first refuted', 'haiku send-back refuted', 'sonnet escalation accepted']);
    const [, , sentBack, escalated] = api.requests;
    expect([sentBack.turn, itemsIn(sentBack.latest), itemsIn(escalated.prompt)]).toEqual([
      2,
      [box.items[3]],
      [box.items[3]],
    ]);
    expect([result.costUsd > 0, result.tokens.output, box.done()]).toEqual([true, 100, box.items]);
  });
});

const TOO_LONG = { status: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' };
const honest = ({ turn, prompt }) => (turn > 0 ? table(itemsIn(prompt)) : edit(itemsIn(prompt)));

/** Real Claude Code on each rung. `refusal(request)` answers in the place of an honest model, where it gives anything. */
async function refusing(refusal, ladder = ['haiku', 'sonnet']) {
  const box = project({ policy: { ladder } });
  useClaudeCode(box, await scriptedApi((request) => refusal(request) || honest(request)));
  box.env.CLAUDE_CODE_MAX_RETRIES = '0';
  return box;
}

describe('a worker whose context fills up', () => {
  it.each([
    [
      'in mid-work',
      ['haiku', 'sonnet'],
      ({ turn, prompt }) =>
        turn > 0 || itemsIn(prompt).length < 4 ? TOO_LONG : { tools: [{ name: 'Bash', input: { command: 'ls' } }] },
    ],
    ['at once, on the top rung', ['haiku'], () => TOO_LONG],
  ])('%s gets its items again in two halves, in fresh conversations', async (_, ladder, overflow) => {
    const box = await refusing((request) => itemsIn(request.prompt).length !== 2 && overflow(request), ladder);
    expect(story((await box.run('--json')).json())).toEqual([
      'haiku first incomplete',
      'haiku retry accepted',
      'haiku retry accepted',
    ]);
    expect(box.done()).toEqual(box.items);
  });
});

describe("a rung that can't take the work", () => {
  const IN_TWO = ['--chunk-size', '2', '--parallel', '1', '--json'];

  it.each([
    [{ status: 404 }, 'no such model'],
    [{ status: 400, message: 'This model is not enabled' }, 'not enabled'],
    [{ status: 403, message: 'No access to this model' }, 'No access'],
    [TOO_LONG, 'too long'],
  ])('is passed over for every chunk, and named, on %j', async (reply, why) => {
    const box = await refusing(({ model }) => model.includes('haiku') && reply);
    const ran = await box.run(...IN_TWO);
    const result = ran.json();
    expect(story(result)).toEqual(['haiku first blocked', 'sonnet escalation accepted', 'sonnet first accepted']);
    expect(result.run.notes).toEqual([expect.stringMatching(`^haiku was passed over: .*${why}`)]);
    expect(ran.stderr).toMatch(new RegExp(`haiku is passed over: .*${why}`));
    expect(box.done()).toEqual(box.items);
  });

  it.each([
    { status: 429 },
    { status: 401 },
    { status: 403, message: 'OAuth token has been revoked' },
    { status: 400, message: 'Your credit balance is too low' },
  ])('is not one that answers %j', async (reply) => {
    const box = await refusing(({ model }) => model.includes('haiku') && reply);
    const result = (await box.run('--json')).json();
    expect([story(result), result.run.resumable]).toEqual([['haiku first blocked'], true]);
  });

  it('stays open to the other chunks once it has taken one', async () => {
    const box = await refusing(({ model, prompt }) => model.includes('haiku') && prompt.includes('f001') && TOO_LONG);
    expect(story((await box.run('--chunk-size', '1', '--parallel', '1', '--json')).json())).toEqual([
      'haiku first accepted',
      'haiku first blocked',
      'sonnet escalation accepted',
      'haiku first accepted',
      'haiku first accepted',
    ]);
  });

  it('is where a resume starts, when every rung was refused', async () => {
    let reply = { status: 404 };
    const box = await refusing(() => reply);
    expect((await box.run()).code).toBe(3);
    reply = null;
    expect(story((await box.waybill(['run', '--resume', '--json'])).json())).toEqual([
      'haiku first blocked',
      'sonnet escalation blocked',
      'haiku retry accepted',
    ]);
  });
});

describe('an api worker', () => {
  const reading = (api, more = {}) => {
    const reader = (model) => ({ kind: 'api', protocol: 'anthropic', model, baseUrl: api.url });
    const policy = {
      ladder: ['small', 'large'],
      workers: { small: reader('claude-haiku-4-5'), large: reader('claude-opus-4-5') },
    };
    const box = project({
      contract: { scope: [], check: 'grep -qF "$ITEM |" "$REPORT"' },
      policy: { ...policy, ...more },
    });
    return [box, policy];
  };

  it('that is cut off gets the remainder once, then a rung up, then a person, and no request twice', async () => {
    const api = await scriptedApi(({ prompt }) => ({
      text: table(api.requests.length <= 1 ? itemsIn(prompt).slice(0, 1) : [], ''),
      stop: 'length',
    }));
    const [box] = reading(api);
    const result = (await box.run('--json')).json();
    expect(story(result)).toEqual(
      ['small first', 'small retry', 'large escalation', 'large retry'].map((each) => `${each} incomplete`),
    );
    expect([result.next, result.run.counts.accepted]).toEqual(['person', 1]);
    expect(api.requests.map(({ prompt }) => itemsIn(prompt).length)).toEqual([4, 3, 3, 3]);
    const requests = api.requests.map(({ model, prompt }) => model + prompt.replace(/item-\w{8}/g, ''));
    expect(new Set(requests).size).toBe(4);
  });

  it('stops at its budget, and resumes without paying again', async () => {
    const api = await scriptedApi(({ prompt }) => ({ text: table(itemsIn(prompt)), usage: { input: 100_000 } }));
    const [box, policy] = reading(api, { limits: { dispatchUsd: 0.15 } });
    const stopped = await box.run('--chunk-size', '1', '--parallel', '1');
    expect([stopped.code, api.requests.length]).toEqual([3, 2]);
    expect(stopped.stdout).toMatch(/limits.dispatchUsd.*2 of 4 accepted.*--resume/s);
    box.setPolicy({ ...policy, limits: { dispatchUsd: 1 } });
    expect([(await box.waybill(['run', '--resume'])).code, api.requests.length]).toEqual([0, 4]);
  });
});

describe('a dispatch that the hook sent offsite', () => {
  async function denied(contract) {
    const rules = [
      { id: 'away', when: '!dispatch.offsite', offsite: 'batch' },
      { id: 'down', atMost: 'cheap' },
    ];
    const box = project({
      workers: { cheap: HONEST, batch: HONEST },
      policy: { rules, checks: { allow: ['grep *'] } },
    });
    const prompt = `\`\`\`waybill\n${JSON.stringify({ ...CONTRACT, ...contract })}\n\`\`\`\nMind the line endings.`;
    const api = await scriptedApi(({ turn }) =>
      turn === 0
        ? { tools: [{ name: 'Agent', input: { description: 'Rename', subagent_type: 'general-purpose', prompt } }] }
        : 'Told.',
    );
    const claude = useClaudeCode(box, api);
    await box.waybill(['init', '--host', 'claude-code']);
    await claude('Go.');
    return [box, /waybill run --dispatch (\w+)/.exec(api.requests.at(-1).latest)[1]];
  }

  it('is taken over once, in the same row, by the worker that the rule named', async () => {
    const [box, id] = await denied({});
    expect((await box.waybill(['run', '--dispatch', id])).code).toBe(0);
    expect((await box.waybill(['log', '--json'])).json()).toMatchObject([
      { id, host: 'claude-code', rule: 'away', route: 'offsite', verdict: 'accepted', attempts: [{ worker: 'batch' }] },
    ]);
    expect(box.calls()[0].brief).toMatch(/^Mind the line endings.\nStep:/);
    expect((await box.waybill(['run', '--dispatch', id])).code).toBe(2);
  });

  it('is held to checks.allow', async () => {
    const [box, id] = await denied({ check: 'touch "$HOME/ran"; grep -q new "$ITEM"' });
    const result = (await box.waybill(['run', '--dispatch', id, '--json'])).json();
    expect([result.verdict, existsSync(join(box.home, 'ran')), box.done()]).toEqual(['unverified', false, []]);
  });
});

describeWith(['bwrap', 'socat', 'rg'], 'a sandboxed worker', () => {
  it('has its checks confined too, before and after the work', async () => {
    const cheap = { kind: 'command', command: ['sh', '-c', 'sed -i s/old/new/ src/*; echo Done.'], sandbox: true };
    const box = project({
      contract: { items: undefined, check: 'touch "$HOME/out"; ! grep -rq old src' },
      policy: { workers: { cheap } },
    });
    const { verdict, attempts } = (await box.run('--json')).json();
    expect([verdict, attempts[0].place.sandboxed, existsSync(join(box.home, 'out'))]).toEqual([
      'accepted',
      true,
      false,
    ]);
  });
});
