import { createHash } from 'node:crypto';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';

export interface Random {
  /** A whole number from 0 up to, and not including, `limit`. */
  below(limit: number): number;
  /** `size` of the values, or all of them, drawn evenly without replacement and in random order. */
  sample<T>(values: readonly T[], size?: number): T[];
}

/** The same seed gives the same draws. */
export function seededRandom(seed: number | string): Random {
  // Hashed, because the generator's first draws from neighbouring seeds are alike.
  const digest = createHash('sha256').update(String(seed)).digest();
  const generator = xoroshiro128plusFromState([0, 4, 8, 12].map((offset) => digest.readInt32LE(offset)));
  const below = (limit: number): number => uniformInt(generator, 0, limit - 1);
  return {
    below,
    sample<T>(values: readonly T[], size = values.length): T[] {
      const pool = [...values];
      const drawn = Math.min(size, pool.length);
      for (let index = 0; index < drawn; index++) {
        const other = index + below(pool.length - index);
        [pool[index], pool[other]] = [pool[other] as T, pool[index] as T];
      }
      return pool.slice(0, drawn);
    },
  };
}
