import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { checkout } from './scratch.js';

/** Other projects' public transcripts, with their true totals. They are not part of this one. */
export const transcripts = process.env.WAYBILL_TEST_TRANSCRIPTS ?? join(checkout, '../shared/transcripts');

/** A suite that reads them: skipped with the reason where they are missing. */
export function describeWithTranscripts(title, suite) {
  if (existsSync(transcripts)) return describe(title, suite);
  const reason = `${title}: needs the public transcripts in ${transcripts}, or in WAYBILL_TEST_TRANSCRIPTS`;
  process.stderr.write(`Skipped ${reason}\n`);
  return describe.skip(reason, suite);
}
