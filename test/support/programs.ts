import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, it } from 'vitest';

export function findProgram(name) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}

/** A suite that needs system programs: skipped with the reason when one is missing, and failed for it in CI. */
export function describeWith(programs, title, suite) {
  const missing = programs.filter((name) => !findProgram(name));
  if (missing.length === 0) return describe(title, suite);
  const reason = `${title}: needs ${missing.join(', ')} on PATH`;
  if (process.env.CI === 'true') {
    return it(title, () => {
      throw new Error(reason);
    });
  }
  process.stderr.write(`Skipped ${reason}\n`);
  return describe.skip(reason, suite);
}
