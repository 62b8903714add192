import { clip } from '../text.js';

/** A longer answer is a report in its own right, whatever it ends on. */
const LONGEST_NARRATION = 600;
const LEAD_IN = /^(?:(?:now|next|then|first|finally|so|ok|okay|good|great|perfect|alright)\b[,!]?\s+)*/i;
const INTENT =
  /^(?:let me|let['’]s|i['’]ll|i will|i['’]m going to|i am going to|i (?:now )?need to)\s+(?:(?:now|also|first|just)\s+)*(\w+)/i;
/** After these the worker is handing over, and not about to act. */
const HANDS_OVER =
  /^(?:know|wait|await|leave|stop|stand|be|need|not|never|keep|hold|remain|stay|ask|say|have|defer|end|go)$/i;
const ON_CONDITION = /\?$|\b(?:if|once|when|unless|whenever|until|as soon as)\b/i;

/** The last sentence of a short answer, if it announces a step that the worker then never took. */
export function stepLeftUndone(answer: string): string | null {
  const text = answer.trim();
  if (text.length > LONGEST_NARRATION) return null;
  const last = text.split(/(?<=[.!?])\s+|\n+/).at(-1) ?? '';
  const verb = INTENT.exec(last.replace(LEAD_IN, ''))?.[1];
  return verb && !HANDS_OVER.test(verb) && !ON_CONDITION.test(last) ? clip(last, 80) : null;
}
