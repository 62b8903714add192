import { type Finding, fine, problem, warning } from '../core/finding.js';
import { count, listSome } from '../core/text.js';
import type { HostName } from '../core/vocabulary.js';
import { type DispatchRow, dispatches, HOST_IGNORED_GATE } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';

export const RECENT_DAYS = 7;

export interface Watch {
  host: HostName;
  /** When the hook was installed. Nothing before that could have been seen. */
  since: number;
  /** The project that it covers, or null for all. */
  project: string | null;
}

/** Dispatches that the host's logs hold and the gate never saw, or could not stop. The logs must be imported first. */
export function examineLogs(ledger: Ledger, { host, since, project }: Watch): Finding[] {
  const from = Math.max(since, Date.now() - RECENT_DAYS * 86_400_000);
  const period = from === since ? 'since the hook was installed' : `in the last ${RECENT_DAYS} days`;
  const recent = dispatches
    .where(
      ledger,
      "startedAt >= ? AND host = ? AND source IN ('hook', 'log') ORDER BY startedAt DESC",
      Math.floor(from),
      host,
    )
    .filter((row) => project === null || `${row.project}/`.startsWith(`${project}/`));
  // A worker that no tool call started, such as a workflow's, is one that no hook can stop.
  const missed = recent.filter(({ gated, callId }) => !gated && callId !== null);
  const ungateable = recent.filter(({ gated, callId }) => !gated && callId === null);
  const ignored = recent.filter(({ gaps }) => gaps.includes(HOST_IGNORED_GATE));
  const some = (rows: DispatchRow[]): string =>
    `${count(rows.length, 'dispatch', 'dispatches')} ${period} (${listSome(
      rows.map(({ id }) => id),
      3,
    )})`;

  const findings: Finding[] = [];
  if (missed.length > 0) {
    // Once the gate has seen a later dispatch, whatever kept it from these is over.
    const isOver = recent.some(({ gated, startedAt }) => gated && startedAt > (missed[0]?.startedAt ?? 0));
    const fix = `${isOver ? 'It has seen later ones.' : 'Fix any problem above.'} Restart sessions that began before the hook was installed, and look for scripts that start the host with hooks turned off.`;
    findings.push((isOver ? warning : problem)('unseen', `The gate never saw ${some(missed)}.`, fix));
  }
  if (ungateable.length > 0) {
    const message = `Workflows, forked skills or the like started ${some(ungateable)}, which no hook can gate.`;
    const byMod = host === 'claude-code' ? " The plugin's mod gates a workflow's agents." : '';
    const fix = `Choose their models in their own files.${byMod} \`waybill report\` shows their spend.`;
    findings.push(warning('ungated', message, fix));
  }
  if (ignored.length > 0) {
    const fix = 'Look for another hook that overrides the answer, and for a hook timeout that is too short.';
    findings.push(problem('ignored', `The host ran ${some(ignored)} that the gate had denied.`, fix));
  }
  if (findings.length > 0) return findings;
  return [
    fine(
      'unseen',
      recent.length > 0
        ? `The gate saw all ${some(recent).replace(/ \(.*/, '')}.`
        : `The logs hold no dispatch ${period}.`,
    ),
  ];
}
