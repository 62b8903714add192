import { lstatSync } from 'node:fs';
import type { HostName } from '../../core/vocabulary.js';
import type { Setup } from '../../hosts/installer.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type TuningRow, tunings } from '../../ledger/tunings.js';
import { distrustPolicy, trustPolicy } from '../../policy/compile.js';
import { trustedTexts } from '../../policy/store.js';
import { applyEdits, checkoutOf, forgetExcluded, removeEmptyFolders } from '../edits.js';
import { exactText, type Undo, withoutMark } from './apply.js';
import { nameOfSetting, SettingsText } from './settings-text.js';
import { gatedHosts, projectOf } from './situation.js';

export interface Undone extends Pick<TuningRow, 'lever' | 'host' | 'summary' | 'file'> {
  /** The settings that were changed again since, and stay as they are. */
  kept: string[];
}

/** What `tune` has applied here and not undone, newest first. */
export function appliedTunings(ledger: Ledger, setup: Setup, host?: HostName): TuningRow[] {
  return tunings
    .where(ledger, 'project IS ? AND undoneAt IS NULL ORDER BY id DESC', projectOf(setup))
    .filter((row) => !host || row.host === host);
}

function reverted(file: string, text: string, { syntax, before, after, made }: Undo): { text: string; kept: string[] } {
  if (text === after) return { text: before, kept: [] };
  const settings = new SettingsText(file, syntax, text);
  const kept = made.toReversed().filter((each) => !settings.takeBack(each));
  return { text: settings.text, kept: kept.map(({ path }) => nameOfSetting(path)) };
}

const isEmpty = (text: string): boolean => /^\s*(\{\s*\}\s*)?$/.test(text);

/** Settings that are left with nothing in them go. So does a policy that `tune` made, unless a gate has been installed since. */
function isLeftOver(setup: Setup, { file, host }: TuningRow, text: string, { began, before }: Undo): boolean {
  if (lstatSync(file).isSymbolicLink()) return false;
  if (host) return isEmpty(text) && (began !== null || !isEmpty(before));
  return text === began && gatedHosts(setup).length === 0;
}

/** `rows` are newest first. A file that was not touched since gets back its very bytes. */
export async function undoTunings(ledger: Ledger, setup: Setup, rows: readonly TuningRow[]): Promise<Undone[]> {
  const undone: Undone[] = [];
  for (const row of rows) {
    const { id, lever, host, summary, file } = row;
    const undo = row.undo as Undo;
    const present = exactText(file);
    const { text, kept } = present === null ? { text: null, kept: [] } : reverted(file, present, undo);
    // The trusted text is reverted by itself, so that no later edit is trusted unseen.
    const trusted = undo.needsTrust ? trustedTexts(ledger.home)[file] : undefined;
    const bare = { ...undo, before: withoutMark(undo.before), after: withoutMark(undo.after) };
    const goes = text !== null && isLeftOver(setup, row, text, undo);
    if (trusted !== undefined && goes) distrustPolicy(ledger.home, file);
    else if (trusted !== undefined) trustPolicy(ledger.home, file, reverted(file, trusted, bare).text);
    applyEdits([{ file, text: goes ? null : text, what: '' }]);
    tunings.update(ledger, id, { undoneAt: Date.now(), undo: null });

    if (goes && host && setup.scope === 'project' && file.startsWith(`${checkoutOf(setup, file)}/`)) {
      await forgetExcluded(setup, file);
      removeEmptyFolders(checkoutOf(setup, file), file);
    }
    undone.push({ lever, host, summary, file, kept });
  }
  return undone;
}
