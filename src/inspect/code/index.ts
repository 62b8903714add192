import type { Weakening } from '../../core/verdict/weakening.js';
import type { ChangedFile } from '../changed-file.js';
import { grammarOf } from './parser.js';

export { type Remark, remarksOf } from './remarks.js';

const OTHER_CODE = /\.(rb|php|cs|c|cc|cpp|h|hpp|kt|swift|scala|ex|exs|dart|lua|vue|svelte)$/;

/** Finds files that were emptied. `uncovered` holds the paths of code that could not be parsed. */
export async function inspectCode(
  files: readonly ChangedFile[],
): Promise<{ findings: Weakening[]; uncovered: string[] }> {
  const emptied = files.filter(({ before, after }) => before?.trim() && after?.trim() === '');
  return {
    findings: emptied.map(({ path }) => ({ kind: 'gutted', path, line: null, detail: 'put back what the file held' })),
    uncovered: files.map(({ path }) => path).filter((path) => !grammarOf(path) && OTHER_CODE.test(path)),
  };
}
