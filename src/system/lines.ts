import { closeSync, openSync, readSync } from 'node:fs';

const CHUNK_BYTES = 1 << 18;
/** Room for a screenshot. */
const LARGEST_SPARE = 1 << 22;
const LINE_FEED = 10;

/** No host writes a record this long but for an image or a runaway output, and holding one would cost 4x in memory. */
export const MAX_LINE_BYTES = 32 << 20;

/** Puts the next bytes in `buffer`, and says how many. 0 is the end. */
export type ReadBytes = (buffer: Buffer, offset: number, length: number) => number;

export interface LineVisitor {
  /** For a packed file. */
  unpack?(read: ReadBytes): ReadBytes;
  /** A place of `MAX_LINE_BYTES` to read to. */
  buffer?: Buffer;
  /**
   * The line is `bytes[start..end)`, valid only during the call. `ended` is false for a last line with no line feed.
   * `offset` is where it begins in a file that is not packed.
   */
  line(bytes: Buffer, start: number, end: number, ended: boolean, offset: number): void;
  /** A line over `MAX_LINE_BYTES` was passed over. */
  tooLong?(): void;
}

let spare: Buffer | undefined;

/** Visits a file's lines in bounded memory. */
export function readLines(file: string, visitor: LineVisitor, from = 0): void {
  const descriptor = openSync(file, 'r');
  let buffer = visitor.buffer ?? spare ?? Buffer.allocUnsafe(CHUNK_BYTES);
  spare = undefined;
  let held = 0;
  let skipping = false;
  let position = from;
  const readFile: ReadBytes = (into, offset, length) => {
    const read = readSync(descriptor, into, offset, length, position);
    position += read;
    return read;
  };
  try {
    for (const readNext = visitor.unpack?.(readFile) ?? readFile; ; ) {
      const read = readNext(buffer, held, Math.min(CHUNK_BYTES, buffer.length - held));
      if (read === 0) break;
      const bytes = buffer.subarray(0, held + read);
      let start = 0;
      for (let end = bytes.indexOf(LINE_FEED, held); end !== -1; end = bytes.indexOf(LINE_FEED, start)) {
        if (skipping) visitor.tooLong?.();
        else if (end > start) visitor.line(bytes, start, end, true, position - bytes.length + start);
        skipping = false;
        start = end + 1;
      }
      held = skipping ? 0 : bytes.length - start;
      if (start > 0) buffer.copyWithin(0, start, start + held);
      if (held >= MAX_LINE_BYTES) {
        skipping = true;
        held = 0;
      } else if (held === buffer.length) {
        buffer = Buffer.concat([buffer], Math.min(held * 4, MAX_LINE_BYTES));
      }
    }
    if (skipping) visitor.tooLong?.();
    else if (held > 0) visitor.line(buffer, 0, held, false, position - held);
  } finally {
    if (buffer.length <= LARGEST_SPARE) spare = buffer;
    closeSync(descriptor);
  }
}

/** The JSON object on a line, or null if it holds anything else. */
export function parseLine<Shape>(bytes: Buffer, start: number, end: number): Shape | null {
  try {
    const value: unknown = JSON.parse(bytes.toString('utf8', start, end).trim());
    return typeof value === 'object' && !Array.isArray(value) ? (value as Shape | null) : null;
  } catch {
    return null;
  }
}
