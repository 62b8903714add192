import { count } from '../core/text.js';
import { type ImportResult, importHistory, type LogWarning } from '../insight/import/import-history.js';
import type { Ledger } from '../ledger/ledger.js';
import { sweepKilledWork } from '../run/state.js';
import { warn } from './output.js';
import { startProgress } from './progress.js';

const MOST_WARNINGS = 8;

function describe({ kind, type, count: amount, file }: LogWarning): string {
  const what = {
    torn: `skipped ${count(amount, 'unfinished last line')}`,
    junk: `skipped ${count(amount, 'damaged line')}`,
    tooLong: `skipped ${count(amount, 'line')} too long to read`,
    unknownType: `skipped ${count(amount, 'record')} of the unknown type \`${type}\`, with usage that is not counted`,
    rewritten: `read ${count(amount, 'rewritten log')} again, and kept what it held before`,
    unreadable: `could not read ${count(amount, 'file or folder', 'files or folders')}`,
  }[kind];
  return `warning: ${what}: ${file}${amount > 1 ? ' (the first)' : ''}`;
}

/** Imports the hosts' logs with a progress bar, and warns of what could not be read. */
export async function catchUp(ledger: Ledger): Promise<ImportResult> {
  await sweepKilledWork(ledger);
  const progress = startProgress('Reading logs');
  const megabytes = (bytes: number): number => Math.round(bytes / 1e6);
  const result = await importHistory(ledger, {
    onProgress: (done, total) => progress.update(done, total, `${megabytes(done)} of ${megabytes(total)} MB`),
  }).finally(progress.stop);

  const warnings = result.warnings.toSorted((a, b) => Number(a.type !== null) - Number(b.type !== null));
  for (const warning of warnings.slice(0, MOST_WARNINGS)) warn(describe(warning));
  if (warnings.length > MOST_WARNINGS)
    warn(`warning: and ${count(warnings.length - MOST_WARNINGS, 'more unknown type')}`);
  return result;
}

/** Why there is nothing to show. */
export function nothingFound(ledger: Ledger, { files, folders }: ImportResult): string {
  if (ledger.get('SELECT 1 FROM dispatches UNION ALL SELECT 1 FROM spend'))
    return 'Nothing matches. Widen --since, --until or --project.';
  return [
    `${files > 0 ? 'The logs hold no usage yet' : 'Found no agent logs'}. Looked in:`,
    ...folders.map((folder) => `  ${folder}`),
    'If yours are elsewhere, set CLAUDE_CONFIG_DIR, CODEX_HOME or GEMINI_CLI_HOME.',
  ].join('\n');
}
