import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, it } from 'vitest';

export function findProgram(name, fits = () => true) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find((program) => existsSync(program) && fits(program));
}

/** A git that knows reftable, wherever it stands on PATH. */
export const newGit = findProgram('git', (git) => {
  const [major, minor] = execFileSync(git, ['--version'], { encoding: 'utf8' }).match(/\d+/g).map(Number);
  return major > 2 || minor >= 46;
});

/** Puts programs from anywhere on the developer's PATH on that of a scratch box. */
export function lend({ root }, ...names) {
  for (const name of names) symlinkSync(findProgram(name), join(root, 'bin', name));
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
