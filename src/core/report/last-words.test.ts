import { expect, it } from 'vitest';
import { stepLeftUndone } from './last-words.js';

it.each([
  'Now let me write the file.',
  'The parser has two passes.\n\nI’ll now update the tests:',
  "Good. Next, I'm going to run the suite",
  'Perfect! Now I need to fix src/a.ts.',
])('finds a step left undone in %j', (answer) => {
  expect(answer.endsWith(stepLeftUndone(answer))).toBe(true);
});

it.each([
  'Done. Let me know if you want more.',
  "I'll wait for your answer.",
  "The fix is ready. I'll apply it once you agree.",
  'I need to know which name you want.',
  'Let me check. The port is 8080.',
  `${'A whole report. '.repeat(50)}Next, I will tidy the imports.`,
])('finds none in %j', (answer) => {
  expect(stepLeftUndone(answer)).toBeNull();
});
