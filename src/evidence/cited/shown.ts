import type { ToolLog } from '../../core/worker.js';
import { type CitedFile, foldersOf, nameOf } from './tree.js';

/** Parallel tool calls are logged as all the calls and then all the results, so a result may be this far from its call. */
const CALL_TO_RESULT = 12;
const LINE_LABEL = /^[ \t]*L?(\d{1,6})(?:[\t→:|-]| \|)/gm;
const HUNK = /^@@ -(\d+),?(\d*) \+(\d+),?(\d*)/gm;
const PRINTED_RANGE = /\b\d+,(\d+)p\b|\bNR ?<=? ?(\d+)/g;

/** The highest line of a file that a text could have displayed. */
function reachOf(text: string): number {
  let reach = text.split('\n').length;
  for (const [, line] of text.matchAll(LINE_LABEL)) reach = Math.max(reach, Number(line));
  for (const [, line, other] of text.matchAll(PRINTED_RANGE)) reach = Math.max(reach, Number(line ?? other));
  for (const [, from, removed, to, added] of text.matchAll(HUNK)) {
    reach = Math.max(reach, Number(from) + Number(removed), Number(to) + Number(added));
  }
  return reach;
}

/** What a worker's log holds: its prompts, its tool calls and their results. */
export class Shown {
  readonly texts: readonly string[];
  readonly #toolLog: ToolLog | null;
  readonly #reaches: number[] = [];
  readonly #mentions = new Map<string, number[]>();

  constructor(toolLog: ToolLog | null) {
    this.#toolLog = toolLog;
    this.texts = toolLog?.shown ?? [];
  }

  /** A worker may join a folder from one result to a name from another. */
  hasFile(path: string): boolean {
    return [nameOf(path), ...foldersOf(path)].every((part) => this.#naming(part).length > 0);
  }

  /** The place itself, as a search, a stack trace or the brief gives it. */
  hasPlace(path: string, line: number): boolean {
    const name = nameOf(path);
    const number = new RegExp(`^\\W{1,3}(?:lines? |L)?${line}(?!\\d)`);
    return this.#naming(name).some((index) => {
      const text = this.texts[index] ?? '';
      for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
        if (number.test(text.slice(at + name.length, at + name.length + 16))) return true;
      }
      return false;
    });
  }

  /** Whether the line could have been in view, for a file that the tree does not have. */
  mayHaveLine(path: string, line: number): boolean {
    return this.#naming(nameOf(path)).some((first) =>
      this.texts.slice(first, first + CALL_TO_RESULT + 1).some((_, step) => this.#reach(first + step) >= line),
    );
  }

  /** Whether the file had that line when the worker saw it: before an edit, or in another revision. */
  hadLine(path: string, line: number, files: readonly CitedFile[]): boolean {
    const name = nameOf(path);
    if (this.#toolLog?.edits.some((edit) => edit.endsWith(name))) return true;
    const samples = files.map(({ text }) => text.match(/\S[^\n\r]{19,79}/g)?.slice(0, 8) ?? []);
    const naming = new Set(this.#naming(name));
    return this.texts.some((text, index) => {
      if (this.#reach(index) < line) return false;
      const isRevision = naming.has(index) && /^@@ -|\d,\d+p\b/m.test(text);
      // A call is short. A listing that names the file says nothing of the result that comes next.
      const answersCall = naming.has(index - 1) && this.#reach(index - 1) <= 3;
      const isCopy = samples.some((lines) => lines.filter((one) => text.includes(one)).length * 2 > lines.length);
      return isRevision || answersCall || isCopy;
    });
  }

  #reach(index: number): number {
    this.#reaches[index] ??= reachOf(this.texts[index] ?? '');
    return this.#reaches[index];
  }

  #naming(word: string): number[] {
    const found = this.#mentions.get(word) ?? this.texts.flatMap((text, index) => (text.includes(word) ? index : []));
    this.#mentions.set(word, found);
    return found;
  }
}
