import { resolve } from 'node:path';
import type { HostName } from '../../core/vocabulary.js';
import { HISTORY } from '../../hosts/histories.js';
import { folderLister } from '../../hosts/history.js';
import type { Ledger } from '../../ledger/ledger.js';
import { settleOffsiteLogs } from './attribution.js';
import { readBatch, writeBatch } from './batch.js';
import { type FileState, planImport } from './plan.js';

/** Brings the ledger up to date from one conversation's logs. What it can't read is left for `waybill report` to name. */
export async function importConversation(ledger: Ledger, host: HostName, transcriptPath: string): Promise<void> {
  const files = HISTORY[host].conversationOf(resolve(transcriptPath), folderLister());
  const { batches } = planImport([{ host, files }], (path) =>
    ledger.get<FileState>('SELECT * FROM logFiles WHERE path = ?', path),
  );
  for (const batch of batches) writeBatch(ledger, await readBatch(ledger, batch));
  settleOffsiteLogs(ledger);
}
