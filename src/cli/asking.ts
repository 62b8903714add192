import { askerOf } from '../ask/asker.js';
import type { Asker } from '../ask/inquiry.js';
import { number } from '../core/text.js';
import { Ledger } from '../ledger/ledger.js';
import { loadPolicy, type PolicyInForce } from '../policy/load.js';
import { waybillHome } from '../system/home.js';
import { tellUser, warn } from './output.js';
import { type Progress, startProgress } from './progress.js';
import { stopSignal } from './stop-signal.js';

export async function policyInForce({ policy }: { policy?: string }): Promise<PolicyInForce> {
  const inForce = await loadPolicy({ cwd: process.cwd(), file: policy });
  for (const notice of inForce.notices) warn(notice);
  return inForce;
}

export function openAsker(inForce: PolicyInForce): Asker {
  return askerOf({ ledger: new Ledger(waybillHome()), inForce, env: process.env, tellUser }, stopSignal());
}

/** One bar at a time, named for the stage that is running. */
export function stageProgress(): { update(step: { stage: string; done: number; total: number }): void; stop(): void } {
  let current: { stage: string; bar: Progress } | undefined;
  return {
    update({ stage, done, total }) {
      if (current?.stage !== stage) {
        current?.bar.stop();
        current = { stage, bar: startProgress(stage) };
      }
      current.bar.update(done, total, `${number(done)} of ${number(total)}`);
    },
    stop: () => current?.bar.stop(),
  };
}
