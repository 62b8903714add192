import type { Answer, Inquiry } from '../../ask/inquiry.js';
import { faultOf, readContract } from '../../core/contract/read.js';
import { type Exhibit, quote } from '../../core/quote.js';

export interface Draft {
  /** Null when the observer wrote none. */
  contract: string | null;
  /** Why it does not hold, or why there is none. */
  lack: string | null;
  blocked: boolean;
}

const REQUEST = `The item is a task that was handed to a coding agent, and its rule can be written down. Do not do it. Write that rule as a contract, in one fenced YAML block of this form:

\`\`\`yaml
items: <a glob or a list of what to work on; leave it out for a single task>
step: <the rule for one item, needing no judgment>
output: <what comes back>
check: '<a shell command that fails before the work and passes after it; "$ITEM" is the item, and "$REPORT" is a file with the answer>'
\`\`\`

Use only paths and commands that the task itself names or implies.`;

/** Asks for a contract, and once more with its fault. The draft is read as any contract is, and never run. */
export async function draftContract(inquiry: Inquiry, task: Exhibit, chunk: number): Promise<Draft> {
  const question = { items: [task.name], chunk };
  const brief = `${REQUEST}\n\n${quote([task])}`;
  const first = await inquiry.ask({ ...question, brief }, readDraft);
  if (first.lack === null || first.blocked) return first;
  const again = `${brief}\n\nAn earlier draft was refused: ${first.lack}\n${first.contract ?? ''}`;
  const second = await inquiry.ask({ ...question, brief: again, reason: 'retry' }, readDraft);
  return second.contract === null && first.contract !== null ? first : second;
}

function readDraft({ answer, ending }: Answer): Draft {
  if (ending.kind === 'blocked') return { contract: null, lack: ending.why, blocked: true };
  const contract = [...answer.matchAll(/^```\w*\r?\n([\s\S]*?)^```/gm)].at(-1)?.[1]?.trim();
  if (!contract) return { contract: null, lack: 'the answer held no whole fenced block', blocked: false };
  try {
    readContract(contract, 'draft');
    return { contract, lack: null, blocked: false };
  } catch (error) {
    return { contract, lack: faultOf(error), blocked: false };
  }
}
