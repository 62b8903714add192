// Values as people type them: in quotes, in another letter case, or with the unit that their key already names.
import type * as z from 'zod';

export interface Respelling {
  path: PropertyKey[];
  value: unknown;
}

const BOOLEANS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };
const MONEY = /^(?:(?:us)?\$|usd) ?(.+)$|^(.+?) ?(?:\$|usd|dollars?)$/;
const PERCENT = /^(.+?) ?[%％]$/;
const DURATION = /^(.+?) ?(?:s|secs?|seconds?|(m|mins?|minutes?))$/;

/** For each value that a schema refused, the one that it plainly stands for. `isShare` says which fields run from 0 to 1. */
export function respellings(
  issues: readonly z.core.$ZodIssue[],
  isShare: (path: PropertyKey[]) => boolean,
  parent: PropertyKey[] = [],
): Respelling[] {
  return issues.flatMap((issue) => {
    const path = [...parent, ...issue.path];
    if (issue.code === 'invalid_union' && issue.discriminator) {
      const kind = String(Object(issue.input)[issue.discriminator]).trim().toLowerCase();
      return Object(issue).options?.includes(kind) ? [{ path, value: kind }] : [];
    }
    if (issue.code === 'invalid_union') return respellings(issue.errors.flat(), isShare, path);
    if (typeof issue.input !== 'string') return [];
    const value = meant(issue, issue.input.trim().toLowerCase(), String(path.at(-1)), isShare(path));
    return value === undefined ? [] : [{ path, value }];
  });
}

function meant(issue: z.core.$ZodIssue, typed: string, key: string, isShare: boolean): unknown {
  if (issue.code === 'invalid_value')
    return issue.values.find((word) => [typed, BOOLEANS[typed], numberIn(typed)].includes(folded(word)));
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.expected === 'boolean') return Object.hasOwn(BOOLEANS, typed) ? BOOLEANS[typed] : undefined;
  if (issue.expected !== 'number') return undefined;
  return withUnit(typed, key, isShare) ?? numberIn(typed);
}

const folded = (word: unknown) => (typeof word === 'string' ? word.toLowerCase() : (word as number | boolean));

/** A unit counts only where it is the field's own, so `dayUsd: 10%` stays an error. */
function withUnit(typed: string, key: string, isShare: boolean): number | undefined {
  if (isShare) {
    const percent = numberIn(PERCENT.exec(typed)?.[1]);
    return percent === undefined ? undefined : Number(`${percent}e-2`);
  }
  if (/percent$/i.test(key)) return numberIn(PERCENT.exec(typed)?.[1]);
  if (/usd$/i.test(key)) {
    const [, after, before] = MONEY.exec(typed) ?? [];
    // After a dollar sign, a comma parts thousands.
    return numberIn(after?.replace(/^([1-9]\d{0,2}),(\d{3})$/, '$1$2') ?? before);
  }
  const [, amount, minutes] = (/seconds$/i.test(key) && DURATION.exec(typed)) || [];
  const value = numberIn(amount);
  return value === undefined ? undefined : value * (minutes ? 60 : 1);
}

/** `1,500` is left out: it is 1.5 in half of the world. */
function numberIn(typed = ''): number | undefined {
  if (/^[+-]?(\d+\.?\d*|\.\d+)$/.test(typed)) return Number(typed);
  if (/^\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,}|([_ \u00a0\u202f]\d{3})+(\.\d+)?)$/.test(typed))
    return Number(typed.replace(/[^\d.]/g, ''));
  return /^(0,\d+|\d+,\d\d?)$/.test(typed) ? Number(typed.replace(',', '.')) : undefined;
}
