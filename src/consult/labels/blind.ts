import type { Form } from '../../ask/form.js';
import { findBlocks } from '../../core/contract/block.js';
import { oneKeyDeclaration } from '../../core/contract/declaration.js';

const MODEL_NAME =
  /\b(?:claude[- ])?(?:haiku|sonnet|opus|fable)(?:[- ]\d+(?:[.-]\d+)*)?\b|\b(?:claude|gpt|gemini)-\d[\w.-]*\w/gi;

export const LABEL_FORM: Form<'unsure' | 'judgment' | 'mechanical'> = {
  task: `Each item is a task that was handed to a coding agent. Do not do any of them. For each, say whether its rule could be written down: its inputs can be listed, one rule says what to do with each, the output has a fixed shape, and a command could tell right work from wrong. Size and difficulty do not count. That a task comes with a check does not settle it: ask whether passing that check would prove the work.`,
  column: 'label',
  values: {
    unsure: 'the text does not say enough to tell',
    judgment: 'doing it well takes choices that no written rule makes, or no command could check it',
    mechanical: 'its rule could be written down and checked',
  },
  doubt: 'unsure',
  why: 'one sentence',
};

/** A brief without the label that it declares, and without the names of models. A contract stays: it is the task. */
export function blinded(prompt: string, models: readonly (string | null)[]): string {
  const lines: (string | null)[] = prompt.split('\n');
  for (const { text, line } of findBlocks(prompt)) {
    const length = text.split('\n').length + 1;
    const isLabel = oneKeyDeclaration(text) !== null;
    // Its two fences go in any case.
    for (let offset = 0; offset < length; offset++) {
      const index = line - 1 + offset;
      if (isLabel || /^\s*(```|~~~)/.test(lines[index] ?? '')) lines[index] = null;
    }
  }
  const text = lines
    .filter((line) => line !== null)
    .join('\n')
    .replace(MODEL_NAME, '[a model]');
  // A short name, such as `o3` or `fast`, is as likely to be a word of the task.
  return models
    .reduce<string>(
      (rest, model) => (model && /\d/.test(model) && model.length > 4 ? rest.replaceAll(model, '[a model]') : rest),
      text,
    )
    .trim();
}
