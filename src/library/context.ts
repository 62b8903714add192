import { resolve } from 'node:path';
import type { Context } from '../dispatch/context.js';
import { Ledger } from '../ledger/ledger.js';
import { loadPolicy } from '../policy/load.js';
import { waybillHome } from '../system/home.js';
import { projectRoot } from '../system/project.js';
import type { Options, WorkOptions } from './types.js';

export interface CallContext extends Context {
  cwd: string;
}

export async function withLedger<T>({ env }: Options, use: (ledger: Ledger) => T | Promise<T>): Promise<T> {
  const ledger = new Ledger(waybillHome(env));
  try {
    return await use(ledger);
  } finally {
    ledger.close();
  }
}

export function surroundingsOf({ env = process.env, onNotice }: Options): Pick<Context, 'env' | 'tellUser'> {
  return { env, tellUser: onNotice ?? ((notice) => process.emitWarning(notice, 'Waybill')) };
}

/** The policy and the ledger for one call. Nothing is held between calls, so a newly trusted policy counts at once. */
export async function withContext<T>(options: Options, use: (context: CallContext) => Promise<T>): Promise<T> {
  const { env, tellUser } = surroundingsOf(options);
  const cwd = resolve(options.cwd ?? '.');
  const inForce = await loadPolicy({ cwd, env, file: options.policy });
  for (const notice of inForce.notices) tellUser(notice);
  return withLedger(options, (ledger) => use({ ledger, inForce, env, tellUser, cwd }));
}

/** The folder that a model's paths must stay in. Whoever is not said to be a person is taken for a model. */
export function confinement({ author, cwd = '.' }: WorkOptions): string | undefined {
  return author === 'person' ? undefined : projectRoot(resolve(cwd));
}
