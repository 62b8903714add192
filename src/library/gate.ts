import { classOf } from '../core/contract/declaration.js';
import { readBrief } from '../core/contract/read.js';
import { HOSTS } from '../core/vocabulary.js';
import { foresee } from '../dispatch/facts.js';
import { payerOf } from '../workers/quota.js';
import { withContext } from './context.js';
import type { Facts, Options, Ruling } from './types.js';

/** What the policy's rules and limits say of a dispatch. It starts nothing and records nothing. */
export function gate(facts: Facts, options: Options = {}): Promise<Ruling> {
  return withContext(options, async (context) => {
    const declared = facts.prompt === undefined ? {} : classOf(readBrief(facts.prompt));
    const { ledger, env, cwd } = context;
    const kind = HOSTS.find((host) => host === facts.host);
    const payer =
      kind && (() => payerOf(ledger, { name: kind, folder: cwd, spec: { kind, env: Object.keys(env) } }, env));
    return (await foresee(context, '', { ...declared, ...facts }, { payer })).limited;
  });
}
