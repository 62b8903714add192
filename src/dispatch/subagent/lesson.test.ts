import { expect, it } from 'vitest';
import { readBrief } from '../../core/contract/read.js';
import { lesson } from './lesson.js';

it('teaches a contract that reads as it is printed, and what may run', () => {
  const text = lesson(['grep *', 'npm [run] test [--] <paths>']);
  expect(text).toContain('grep, npm test PATH.');
  const { contract } = readBrief(/```waybill[\s\S]*?```/.exec(text)[0]);
  expect(contract).toMatchObject({ items: 'src/**, !src/gen', step: 'Rename old to new' });
});
