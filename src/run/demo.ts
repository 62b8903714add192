import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { type DispatchDetail, describeInFull } from '../dispatch/describe.js';
import { dispatchNamed } from '../ledger/find-dispatches.js';
import { Ledger } from '../ledger/ledger.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { loadPolicy } from '../policy/load.js';
import { git } from '../system/git.js';
import type { Environment } from '../system/home.js';
import { packageRoot } from '../system/package-root.js';
import type { RunResult } from './digest.js';
import { runContract } from './start.js';

export interface Demo {
  /** The demo's own `WAYBILL_HOME`. */
  home: string;
  contractText: string;
  result: RunResult;
  detail: DispatchDetail;
}

/** Runs the rename example through the real pipeline, in a temporary folder that lasts until `use` is done. */
export async function withDemo<T>(
  from: Environment,
  signal: AbortSignal,
  use: (demo: Demo) => Promise<T> | T,
): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'waybill-demo-')));
  const [project, home] = [join(folder, 'shop'), join(folder, 'state')];
  // Nothing of the user's set-up applies, their git settings included.
  const env = { PATH: [dirname(process.execPath), from.PATH].join(delimiter), HOME: folder, WAYBILL_HOME: home };
  const ledger = new Ledger(home);
  try {
    cpSync(join(packageRoot, 'examples/rename'), project, { recursive: true });
    await git(['init', '--quiet'], { cwd: project, env });
    const inForce = await loadPolicy({ cwd: project, env, file: 'waybill.yaml' });
    const request = { work: { file: 'rename.yaml' }, cwd: project, author: 'person', signal } as const;
    const result = await runContract({ ledger, inForce, env, tellUser: () => {} }, request);
    const detail = describeInFull(ledger, loadPrices(home), dispatchNamed(ledger, result.id));
    return await use({ home, contractText: readFileSync(join(project, 'rename.yaml'), 'utf8'), result, detail });
  } finally {
    ledger.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
