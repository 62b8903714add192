// One of the controller's own tool calls, and what makes two of them alike.
import { clip } from '../../core/text.js';

export type Work =
  | { kind: 'command'; command: string }
  | { kind: 'edit'; path: string; before: string; after: string }
  | { kind: 'read' | 'other' };

export interface ToolCall {
  /** The host's id for it, where it gives one. */
  id?: string;
  /** The host's name for the tool. */
  tool: string;
  input: unknown;
  work: Work;
}

/** What is kept of a call for the rest of its turn. */
export interface Step {
  kind: Work['kind'];
  /** Equal for calls that are the very same, and `like` for those that do the same to another item. */
  exact: string;
  like: string;
  reads: boolean;
  /** The command, or the edited file. Only a draft contract reads it. */
  text: string;
}

const COMPARED_CHARACTERS = 20_000;
const KEPT_CHARACTERS = 400;

/** Quoted text, or a word between the shell's marks. */
export const SHELL_WORD = /"(?:[^"\\]|\\.)*"?|'[^']*'?|[^\s"';|&<>()=]+/gs;
const VARIES = /^["']|[\d/]|\.\w/;
const PROGRAM = /(?:^|[;|&(\n])\s*$/;
const LOOKS = /^(?:cd [^;|&]+&&\s*)?(?:cat|head|tail|nl|ls|find|tree|wc|rg|grep|sed -n|git (?:grep|show))\s/;
const WRITES = /(?<!2)>|\s-(?:delete|exec)\b|\|\s*(?:xargs|tee)\b/;
const WAYBILL = /^\s*(?:cd [^;|&]+&&\s*)?(?:npx )?waybill\s/;

/** Handing work to Waybill is the way out that a denial offers, so no rule may close it. */
export function handsOver({ tool, work }: ToolCall): boolean {
  return /^mcp_.*waybill_/.test(tool) || (work.kind === 'command' && WAYBILL.test(work.command));
}

export function stepOf({ tool, input, work }: ToolCall): Step {
  const { kind } = work;
  if (kind === 'command') {
    const command = work.command.trim();
    const shape = shapeOf(command.slice(0, COMPARED_CHARACTERS));
    const reads = LOOKS.test(command) && !WRITES.test(command.replace(/'[^']*'|"[^"]*"/g, ''));
    return { kind, exact: digest(command), like: digest(shape), reads, text: clip(command, KEPT_CHARACTERS) };
  }
  if (kind === 'edit') {
    const { path, before, after } = work;
    const { removed, added } = changeOf(work);
    const change = removed.length + added.length > 0 ? [removed.sort(), added.sort()] : [before, after];
    return { kind, exact: digest([path, before, after]), like: digest(change), reads: false, text: path };
  }
  return { kind, exact: digest([tool, input]), like: '', reads: kind === 'read', text: '' };
}

/** A command without its paths, numbers and quoted text. A program keeps its name, though that be a path. */
function shapeOf(command: string): string {
  return command
    .replace(SHELL_WORD, (word, at: number) =>
      VARIES.test(word) && !PROGRAM.test(command.slice(Math.max(0, at - 20), at)) ? '\0' : word,
    )
    .replace(/\0[\0 ]*/g, '\0')
    .replace(/[ \t]+/g, ' ');
}

/** The words and marks that an edit takes out and puts in, whatever stands around them and however often. */
export function changeOf({ before, after }: { before: string; after: string }): Record<'removed' | 'added', string[]> {
  const balance = new Map<string, number>();
  const weigh = (text: string, weight: number): void => {
    for (const [token] of text.matchAll(/[\p{L}\p{N}_]+|\S/gu)) balance.set(token, (balance.get(token) ?? 0) + weight);
  };
  weigh(before, -1);
  weigh(after, 1);
  const side = (sign: number): string[] => [...balance].flatMap(([token, net]) => (net * sign > 0 ? [token] : []));
  return { removed: side(-1), added: side(1) };
}

/** Two 32-bit FNV-style hashes. Loading `node:crypto` would cost every tool call more than all the rest. */
export function digest(value: unknown): string {
  const text = JSON.stringify(value);
  let [first, second] = [0x811c9dc5, 0x01000193];
  for (let at = 0; at < text.length; at++) {
    first = Math.imul(first ^ text.charCodeAt(at), 0x01000193);
    second = Math.imul(second ^ text.charCodeAt(at), 0x5bd1e995) ^ (second >>> 15);
  }
  return `${(first >>> 0).toString(36)}-${(second >>> 0).toString(36)}`;
}
