import type { Environment } from '../system/home.js';

/** The first of a worker's listed variables that is set and named like a key. */
export function listedKey(names: readonly string[] | undefined, env: Environment): string | null {
  const name = names?.find((each) => /(KEY|TOKEN)$/i.test(each) && env[each]);
  return name ? (env[name] ?? null) : null;
}

/** Said when an API turns a worker away, since a key that stayed behind is the likeliest cause. */
export function withLoginHint(
  why: string,
  keyVariable: string,
  listed: readonly string[] = [],
  env: Environment = {},
): string {
  if (!/\b40[13]\b|not logged in|unauthori[sz]ed|authenticat|auth method|api.?key|environment variable/i.test(why))
    return why;
  const unset = listed.filter((name) => !env[name]);
  if (listed.length > 0 && unset.length === listed.length) return `${why} (not set: ${unset.join(', ')})`;
  return listed.length > 0 ? why : `${why} (a worker sees a key only if its \`env\` lists it: env: [${keyVariable}])`;
}
