import { basename, dirname, join } from 'node:path';
import { HOST_FACTS } from '../../core/hosts.js';
import type { HostName } from '../../core/vocabulary.js';
import { HISTORY } from '../../hosts/histories.js';
import type { Bounds } from '../../ledger/bounds.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Environment } from '../../system/home.js';
import { ancestorsInProject } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import { dispatchesInScope } from './cells.js';

const LATEST = 200;
const WAYBILL = /waybill-hook\.cjs|"waybill@[^"]*"\s*:\s*true/;

function namesWaybill(file: string): boolean {
  try {
    return WAYBILL.test(readIfPresent(file) ?? '');
  } catch {
    return false; // `doctor` names settings that can't be read.
  }
}

/** Whether Waybill's hook or plugin is set up for any project that has lately handed work out. With no `env`, only in the project. */
export function isHooked(ledger: Ledger, scope: Bounds, env?: Environment): boolean {
  const { where, values } = dispatchesInScope(scope);
  const places = ledger.all<{ host: HostName; project: string }>(
    `SELECT DISTINCT host, project FROM (SELECT host, project FROM dispatches WHERE ${where} ORDER BY startedAt DESC LIMIT ${LATEST})
     WHERE host IS NOT NULL AND project LIKE '/%'`,
    ...values,
  );
  const files = places.flatMap(({ host, project }) =>
    HOST_FACTS[host].settings.flatMap((file) => [
      ...ancestorsInProject(project).map((folder) => join(folder, file)),
      // A host keeps its logs beside the user's settings.
      ...(env ? HISTORY[host].folders(env) : []).map((logs) => join(dirname(logs), basename(file))),
    ]),
  );
  return [...new Set(files)].some(namesWaybill);
}
