import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { type Bounds, type OriginTest, originTest } from '../ledger/bounds.js';
import type { Prices } from '../ledger/costs.js';
import type { Ledger } from '../ledger/ledger.js';
import { openPricedViews } from '../ledger/priced-views.js';
import { type Stretch, stretchesOf } from '../ledger/stretches.js';
import { BUILD } from '../system/build.js';
import { keep, readKept } from './kept-sums.js';
import { type AnyRows, type AnyTables, addUp, type Part, readByOrigin, type SummedTables } from './tables.js';

/** Tables that are summed and kept together. */
export interface Summary<Rows> {
  name: string;
  tables: SummedTables<Rows>;
  /** What else a stretch's sums depend on, besides its own rows and the prices. */
  dependsOn?(stretch: Stretch): unknown;
  /** False for sums that time alone will change. */
  lasts?(rows: Rows): boolean;
}

const digest = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

function pick(parts: readonly Part[], wanted: OriginTest = () => true): AnyRows[] {
  return parts.flatMap(({ origin, rows }) => (wanted(origin) ? [rows] : []));
}

/** The ledger at one moment and at today's prices, so that figures agree while hooks go on writing. */
export class Snapshot {
  readonly ledger: Ledger;
  readonly #stretches: Stretch[];
  /** Entry n stands for this build and the rates of the first n tariffs. */
  readonly #pricing = [BUILD];

  static take<T>(ledger: Ledger, prices: Prices, work: (snapshot: Snapshot) => T): T {
    ledger.exec('SAVEPOINT snapshot');
    try {
      return work(new Snapshot(ledger, prices));
    } finally {
      ledger.exec('RELEASE snapshot');
    }
  }

  private constructor(ledger: Ledger, prices: Prices) {
    this.ledger = ledger;
    this.#stretches = stretchesOf(ledger);
    for (const rates of openPricedViews(ledger, prices)) this.#pricing.push(digest([this.#pricing.at(-1), rates]));
  }

  /** Reads only the stretches that have changed since they were last summed, and those that a bound cuts through. */
  sum<Rows>(summary: Summary<Rows>, bounds: Bounds): Rows {
    const tables = summary.tables as AnyTables;
    const wanted = originTest(this.ledger, bounds);
    const parts = this.#stretches.flatMap((stretch) => {
      const since = Math.max(stretch.since, bounds.since ?? -Infinity);
      const until = Math.min(stretch.until, bounds.until ?? Infinity);
      if (since >= until) return [];
      if (this.#stretches.length > 1 && since === stretch.since && until === stretch.until)
        return this.#sumWhole(summary, stretch, wanted);
      return pick(readByOrigin(this.ledger, tables, { since, until }), wanted);
    });
    return addUp(tables, parts) as Rows;
  }

  #sumWhole<Rows>(summary: Summary<Rows>, stretch: Stretch, wanted?: OriginTest): AnyRows[] {
    // The first half of a stretch that is halved takes over its file.
    const file = join(this.ledger.home, 'cache', 'sums', `${summary.name}-${stretch.since}.jsonl`);
    const inputs = [stretch, summary.dependsOn?.(stretch)];
    const versionWith = (tariffs: number): string => digest([inputs, this.#pricing[tariffs]]);
    const kept = readKept(file, ({ version, tariffs }) => version === versionWith(tariffs), wanted);
    if (kept) return kept;

    const tables = summary.tables as AnyTables;
    const parts = readByOrigin(this.ledger, tables, stretch);
    const origins = parts.map(({ origin }) => origin);
    const all = addUp(tables, pick(parts));
    if (summary.lasts?.(all as Rows) !== false) {
      const tariffs = this.#pricing.length - 1;
      keep(file, { version: versionWith(tariffs), tariffs, origins }, all, pick(parts));
    }
    return !wanted || origins.every(wanted) ? [all] : pick(parts, wanted);
  }
}
