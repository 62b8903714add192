import { resolve } from 'node:path';
import { decide } from '../decide/decide.js';
import { loadDecision, readDecision } from '../decide/load.js';
import type { Decision } from '../decide/outcome.js';
import { refuseDenied } from '../evidence/read-rules.js';
import { Ledger } from '../ledger/ledger.js';
import { waybillHome } from '../system/home.js';
import { confinement } from './context.js';
import type { DecideOptions, Document } from './types.js';

export async function decideDocument(document: Document, options: DecideOptions): Promise<Decision> {
  const { env = process.env, now, signal } = options;
  const [cwd, root] = [resolve(options.cwd ?? '.'), confinement(options)];
  if (root && 'file' in document) refuseDenied([document.file], root, cwd, env);
  const plan =
    'file' in document
      ? loadDecision(document.file, { cwd, root })
      : readDecision(document.text, { file: 'decision', folder: cwd, root });
  const sources = Object.values(plan.spec.sources).flatMap(({ file }) => file ?? []);
  if (root) refuseDenied(sources, root, plan.folder, env);
  let opened: Ledger | undefined;
  const ledger = (): Ledger => (opened ??= new Ledger(waybillHome(env)));
  return decide(plan, { ledger, env, now, signal }).finally(() => opened?.close());
}
