import { isWaybillError, messageOf, WaybillError } from '../core/errors.js';
import { type Finding, fine } from '../core/finding.js';
import { count } from '../core/text.js';
import { Ledger, ledgerFile } from '../ledger/ledger.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { failure } from './failure.js';

/** Opens the ledger and writes to it. `ledger` is null if either failed, and is the caller's to close. */
export function examineLedger(home: string): { ledger: Ledger | null; findings: Finding[] } {
  const file = ledgerFile(home);
  let ledger: Ledger | null = null;
  try {
    ledger = new Ledger(home);
    const health = ledger.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
    if (health !== 'ok') throw new Error(`it is damaged (${health?.replace(/\s+/g, ' ')})`);
    // Opening writes nothing, so a full disk or a stuck lock shows only in a commit. This one changes no value.
    ledger.exec(`PRAGMA user_version = ${ledger.get<{ user_version: number }>('PRAGMA user_version')?.user_version}`);
    const total = ledger.get<{ total: number }>('SELECT count(*) AS total FROM dispatches')?.total ?? 0;
    const findings = [fine('ledger', `${file} is whole and writable, with ${count(total, 'dispatch', 'dispatches')}.`)];
    return { ledger, findings: [...findings, ...examinePrices(home)] };
  } catch (error) {
    ledger?.close();
    const located = isWaybillError(error)
      ? error
      : new WaybillError(`can't use the ledger: ${messageOf(error)}`, { location: { file } });
    const fix = 'Make it writable and free some disk space. If it is damaged, move it aside: a new one is made.';
    return { ledger: null, findings: [failure('ledger', located, fix)] };
  }
}

function examinePrices(home: string): Finding[] {
  try {
    loadPrices(home);
    return [];
  } catch (error) {
    return [failure('prices', error, 'Fix the file or remove it: spending limits need it.')];
  }
}
