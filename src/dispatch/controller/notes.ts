// What one tool call's hook leaves for the next. These are plain files, since opening the ledger would slow every call.
import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ensureHome } from '../../system/home.js';
import { recordsIn } from '../../system/json-lines.js';
import { listFolder } from '../../system/list-folder.js';
import { readIfPresent } from '../../system/read-text.js';
import { digest } from './call.js';

/** A host forgets a conversation in a month. */
const KEPT_MS = 30 * 86_400_000;
const PRIVATE = { mode: 0o600 };
const TURN = 'turn-';

export class Notes {
  readonly #home: string;
  readonly #folder: string;

  constructor(home: string, session: string) {
    this.#home = home;
    this.#folder = join(home, 'conversations', digest(session));
  }

  /** Appends to a turn's list, and returns the list. Hooks that race each get a line of their own. */
  addToTurn<Entry>(turn: string, entry: Entry): Entry[] {
    const file = this.#file(TURN + digest(turn));
    if (!existsSync(file)) this.dropTurns(file);
    appendFileSync(file, `${JSON.stringify(entry)}\n`, PRIVATE);
    return recordsIn<Entry>(readIfPresent(file) ?? '');
  }

  /** They hold the text of commands. */
  dropTurns(but?: string): void {
    for (const file of listFolder(this.#folder))
      if (basename(file).startsWith(TURN) && file !== but) rmSync(file, { force: true });
  }

  /** True for the first to ask, of all this conversation's hooks. */
  claim(...name: string[]): boolean {
    try {
      writeFileSync(this.#file(`once-${digest(name)}`), '', { ...PRIVATE, flag: 'wx' });
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
      throw error;
    }
  }

  get<Value>(name: string): Value | undefined {
    return recordsIn<Value>(readIfPresent(join(this.#folder, encodeURIComponent(name))) ?? '')[0];
  }

  set(name: string, value: object): void {
    const file = this.#file(encodeURIComponent(name));
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(value), PRIVATE);
    renameSync(`${file}.${process.pid}`, file);
  }

  #file(name: string): string {
    if (!existsSync(this.#folder)) {
      ensureHome(this.#home);
      for (const other of listFolder(dirname(this.#folder))) {
        const changedAt = statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? 0;
        if (changedAt < Date.now() - KEPT_MS) rmSync(other, { recursive: true, force: true });
      }
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    }
    return join(this.#folder, name);
  }
}
