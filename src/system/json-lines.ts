import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { parseLine, readLines } from './lines.js';

const TAIL_BYTES = 1_000_000;

/** The JSON objects among the lines that a program printed. */
export function recordsIn<Shape>(text: string): Shape[] {
  const records: Shape[] = [];
  for (const [line] of text.matchAll(/(?<![^\n])[ \t]*\{[^\n]*/g)) {
    const bytes = Buffer.from(line);
    const record = parseLine<Shape>(bytes, 0, bytes.length);
    if (record) records.push(record);
  }
  return records;
}

/** Visits the JSON objects of a log, from the byte `from` on. False when the file can't be read. */
export function visitRecords<Shape>(file: string, visit: (record: Shape) => void, from = 0): boolean {
  const line = (bytes: Buffer, start: number, end: number): void => {
    const record = parseLine<Shape>(bytes, start, end);
    if (record) visit(record);
  };
  try {
    readLines(file, { line }, from);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) return false;
    throw error;
  }
}

/** Those of a log's last records that hold `text`, oldest first. */
export function lastRecordsWith<Shape>(file: string | null | undefined, text: string): Shape[] {
  let descriptor: number;
  try {
    descriptor = openSync(file ?? '', 'r');
  } catch {
    return []; // The host keeps no log.
  }
  const { size } = fstatSync(descriptor);
  const tail = Buffer.allocUnsafe(Math.min(size, TAIL_BYTES));
  const length = readSync(descriptor, tail, 0, tail.length, size - tail.length);
  closeSync(descriptor);
  const records: Shape[] = [];
  for (let at = tail.indexOf(text); at >= 0 && at < length; ) {
    const end = tail.indexOf('\n', at);
    if (end < 0) break;
    try {
      records.push(JSON.parse(tail.toString('utf8', tail.lastIndexOf('\n', at) + 1, end)));
    } catch {
      // The first line may be cut.
    }
    at = tail.indexOf(text, end);
  }
  return records;
}
