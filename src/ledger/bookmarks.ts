// A bookmark is where the reading of a long log stopped, with all that is needed to read on from there.
import { deserialize, serialize } from 'node:v8';
import { BUILD } from '../system/build.js';
import type { Ledger } from './ledger.js';
import { DAY_MS } from './tariffs.js';

export interface Bookmark<State> {
  offset: number;
  /** A checksum of the bytes just before `offset`. */
  ending: number;
  state: State;
}

/** The state is that of one build's readers, in one V8's format. */
const MADE_BY = `${BUILD} ${process.versions.v8}`;
const KEPT_MS = 7 * DAY_MS;

/** Whether a log that was last written then is likely to grow again. */
export function isRecent(modifiedAt: number): boolean {
  return modifiedAt > Date.now() - KEPT_MS;
}

export function bookmarkOf<State>(ledger: Ledger, path: string): Bookmark<State> | undefined {
  const sql = 'SELECT offset, ending, state FROM bookmarks WHERE path = ? AND build = ?';
  const row = ledger.get<Bookmark<Uint8Array>>(sql, path, MADE_BY);
  return row && { ...row, state: deserialize(row.state) };
}

export function standsAt(ledger: Ledger, path: string, offset: number): boolean {
  return ledger.get('SELECT 1 FROM bookmarks WHERE path = ? AND offset = ?', path, offset) !== undefined;
}

export function recordBookmark(ledger: Ledger, path: string, modifiedAt: number, bookmark: Bookmark<unknown>): void {
  const { offset, ending, state } = bookmark;
  ledger.run('DELETE FROM bookmarks WHERE modifiedAt < ?', Date.now() - KEPT_MS);
  ledger.run(
    'REPLACE INTO bookmarks VALUES (?, ?, ?, ?, ?, ?)',
    path,
    MADE_BY,
    offset,
    ending,
    modifiedAt,
    serialize(state),
  );
}

export function dropBookmark(ledger: Ledger, path: string): void {
  ledger.run('DELETE FROM bookmarks WHERE path = ?', path);
}
