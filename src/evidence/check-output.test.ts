import { expect, it } from 'vitest';
import { excerptOf } from './check-output.js';

const passing = 'ok 1 - rejects a FAILED login with an error: 401\n'.repeat(500);

it.each(['    not ok 7 - adds', '--- FAIL: TestAdds', ' FAIL  adds.test.ts', '===== FAILURES ====='])(
  'keeps the failure "%s" from the middle of a long run, and the summary',
  (failure) => {
    const excerpt = excerptOf(`${passing}${failure}\nexpected 3\n${passing}# fail 1`, 600);
    expect(excerpt.startsWith(`…\n${failure}\nexpected 3`)).toBe(true);
    expect(excerpt).toMatch(/# fail 1$/);
    expect(excerpt.length).toBeLessThanOrEqual(600);
  },
);

it('keeps a short output whole', () => {
  expect(excerptOf('setting up\nnot ok 1', 600)).toBe('setting up\nnot ok 1');
});
