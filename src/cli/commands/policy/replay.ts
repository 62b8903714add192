import type { Preset } from '../../../core/policy/presets.js';
import { presetText } from '../../../core/policy/presets.js';
import { readPolicy } from '../../../core/policy/read.js';
import { replayPolicy } from '../../../insight/replay.js';
import { replayController } from '../../../insight/replay-controller.js';
import type { ScopeOptions } from '../../../insight/scope.js';
import { scopeOf } from '../../../insight/scope.js';
import { Ledger } from '../../../ledger/ledger.js';
import { loadPrices } from '../../../ledger/prices/prices.js';
import { waybillHome } from '../../../system/home.js';
import { asText } from '../../../views/document.js';
import { controllerSections, replaySections } from '../../../views/replay.js';
import { policyInForce } from '../../asking.js';
import { catchUp, nothingFound } from '../../history.js';
import { print, printJson, warn } from '../../output.js';

export interface ReplayFlags extends ScopeOptions {
  policy?: string;
  preset?: Preset;
  json?: boolean;
}

/** Apart from its flags, since `policy check` and `policy test` need none of what it loads. */
export async function replayAction(named: string | undefined, flags: ReplayFlags): Promise<void> {
  const { preset } = flags;
  const scope = scopeOf(flags);
  const { policy, file } = preset
    ? { policy: readPolicy(presetText(preset), preset), file: null }
    : await policyInForce({ policy: named ?? flags.policy });
  const ledger = new Ledger(waybillHome());
  try {
    const logs = await catchUp(ledger);
    const replay = replayPolicy(ledger, policy, scope);
    const { rules } = policy.controller;
    const controller = rules.length > 0 ? replayController(ledger, rules, loadPrices(ledger.home), scope) : null;
    if (replay.total === 0) {
      const none = logs.files > 0 && !ledger.get('SELECT 1 FROM dispatches');
      (flags.json ? warn : print)(none ? 'The logs hold no dispatch to replay.' : nothingFound(ledger, logs));
    }
    if (flags.json) return printJson({ ...replay, controller });
    const sections = [
      ...(replay.total > 0 ? replaySections(replay, file ?? `the ${preset ?? 'default'} policy`, scope.calendar) : []),
      ...(controller?.calls ? controllerSections(controller, scope.calendar) : []),
    ];
    if (sections.length > 0) print(asText(sections));
  } finally {
    ledger.close();
  }
}
