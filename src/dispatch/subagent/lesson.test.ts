import { expect, it } from 'vitest';
import { readBrief, readContract } from '../../core/contract/read.js';
import { lesson } from './lesson.js';
import { RUN_LESSON } from './limited-host.js';

it('teaches a contract that reads as it is printed, and what may run', () => {
  const text = lesson(['grep *', 'npm [run] test [--] <paths>']);
  expect(text).toContain('grep, npm test PATH.');
  const { contract } = readBrief(/```waybill[\s\S]*?```/.exec(text)[0]);
  expect(contract).toMatchObject({ items: 'src/**, !src/gen', step: 'Rename old to new' });
  expect(readContract(/^items:[\s\S]*^guard:.*/m.exec(RUN_LESSON)[0], '')).toEqual({ ...contract, guard: 'npm test' });
});

it('teaches `run` in under 200 tokens, counted high', () => {
  expect(RUN_LESSON.match(/[a-zA-Z]{1,6}|\d|[^\w\s]|\n/g).length).toBeLessThan(200);
});
