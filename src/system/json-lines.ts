import { parseLine, readLines } from './lines.js';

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
