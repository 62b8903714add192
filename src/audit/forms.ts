import type { Form } from '../ask/form.js';

/** The screen's form has no value that rules on an item. */
export function screenForm(question: string): Form<'flag' | 'seen'> {
  return {
    task: `You screen items for an audit that asks of each one:\n\n${question}\n\nYou do not answer that question. You only flag the items that deserve a closer look, and someone else rules on them. A needless flag costs little and a miss costs much.`,
    column: 'mark',
    values: {
      flag: 'the answer may be yes, or you are in any doubt',
      seen: 'you read it, and nothing in it points to yes',
    },
    doubt: 'flag',
    why: 'a few words for a flag, else empty',
  };
}

/** It says nothing of a screen, so the judge can't tell a flagged item from a sampled one. */
export function judgeForm(question: string): Form<'problem' | 'unsure' | 'fine'> {
  return {
    task: `You rule on items for an audit that asks of each one:\n\n${question}\n\nRule on each by its own content. Any share of them may be problems, from none to all.`,
    column: 'ruling',
    values: {
      problem: 'the answer is yes',
      unsure: "you can't tell from what is here, and a person should look",
      fine: 'the answer is no',
    },
    doubt: 'unsure',
    why: 'your reason, in one sentence of your own',
  };
}
