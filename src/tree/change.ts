// A change's file is the journal while it is being made, and the undo record afterwards. It holds one line of JSON and
// then the bytes of each edit's two sides, so it needs neither git nor a snapshot.
import { closeSync, existsSync, fsyncSync, openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { undoFolder } from '../ledger/ledger.js';
import type { Edit, Entry } from './entry.js';

const FORMAT = 1;
const MOST_BYTES = 2e9;
export const UNDO_DAYS = 14;

export interface Step extends Edit {
  /** The folder in which its new file waits, and its old one is set aside. It exists throughout. */
  anchor: string;
}

export interface Change {
  dispatchId: string;
  kind: 'apply' | 'undo' | 'record';
  root: string;
  steps: Step[];
  /** Folders that it makes, outermost first. Null is the default mode. */
  made: [string, number | null][];
  /** Folders that go if it leaves them empty, innermost first, with their modes. */
  emptied: [string, number][];
  /** What the ledger said of the run's patch before. */
  wasApplied: boolean;
  /** And of the files that a partial apply had left. */
  wasLeft?: string[];
  /** The names of the undo records that it takes back. */
  undoes: string[];
}

export function writeChange(file: string, { steps, ...rest }: Change): void {
  const contents = steps.flatMap(({ before, after }) => [before, after].flatMap((side) => side?.bytes ?? []));
  if (contents.reduce((sum, { length }) => sum + length, 0) > MOST_BYTES)
    throw new WaybillError('its files come to over 2 GB, which is more than an undo keeps', { code: 'blocked' });
  const sized = (side: Entry | null) => side && { mode: side.mode, size: side.bytes.length };
  const listed = steps.map((step) => ({ ...step, before: sized(step.before), after: sized(step.after) }));
  const descriptor = openSync(file, 'wx', 0o600);
  try {
    writeFileSync(descriptor, `${JSON.stringify({ format: FORMAT, ...rest, steps: listed })}\n`);
    for (const bytes of contents) writeFileSync(descriptor, bytes);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function readChange(file: string): Change {
  const bytes = readFileSync(file);
  let at = bytes.indexOf('\n') + 1;
  const filled = (side: { mode: Entry['mode']; size: number } | null): Entry | null => {
    at += side?.size ?? 0;
    return side && { mode: side.mode, bytes: bytes.subarray(at - side.size, at) };
  };
  try {
    const { format, steps, ...rest } = JSON.parse(bytes.toString('utf8', 0, at));
    for (const step of steps) Object.assign(step, { before: filled(step.before), after: filled(step.after) });
    if (format === FORMAT && at === bytes.length) return { ...rest, steps };
  } catch {
    // Said below.
  }
  throw new WaybillError('the record is damaged, or a later Waybill wrote it', { code: 'blocked', location: { file } });
}

/** The names of a dispatch's records, oldest first. */
export function undoRecordsOf(home: string, dispatchId: string): string[] {
  const folder = undoFolder(home, dispatchId);
  return (existsSync(folder) ? readdirSync(folder) : []).filter((name) => /^\d+-\w+\.change$/.test(name)).sort();
}

/** The token keeps it from taking the name of a record that an interrupted undo has yet to strike off. */
export function nextUndoRecord(home: string, dispatchId: string, token: string): string {
  const place = Number.parseInt(undoRecordsOf(home, dispatchId).at(-1) ?? '0', 10) + 1;
  return join(undoFolder(home, dispatchId), `${String(place).padStart(6, '0')}-${token}.change`);
}
