import { WaybillError } from '../../core/errors.js';
import { readPolicy } from '../../core/policy/read.js';
import type { HostName } from '../../core/vocabulary.js';
import { HOST } from '../../hosts/index.js';
import type { SettingEdit } from '../../hosts/tuning.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type TuningRow, tunings } from '../../ledger/tunings.js';
import { trustPolicy } from '../../policy/compile.js';
import { trustedTexts } from '../../policy/store.js';
import { readIfPresent, readText } from '../../system/read-text.js';
import { applyEdits, keepOutOfGit } from '../edits.js';
import { planPolicy } from '../policy-file.js';
import { testsBroughtUp } from './policy-edits.js';
import { type Made, SettingsText, type Syntax } from './settings-text.js';
import type { Situation } from './situation.js';

export interface Wanted
  extends Pick<TuningRow, 'lever' | 'host' | 'summary' | 'predicted'>,
    Partial<Pick<TuningRow, 'windowTokens' | 'formerTokens'>> {
  edits(text: string): SettingEdit[];
}

/** What it takes to undo a change. */
export interface Undo {
  syntax: Syntax;
  before: string;
  after: string;
  made: Made[];
  /** The text that the file began with, where `tune` made it. */
  began: string | null;
  needsTrust: boolean;
}

export interface Planned {
  row: Omit<Wanted, 'edits'>;
  file: string;
  undo: Undo;
}

export const withoutMark = (text: string): string => text.replace(/^\ufeff/, '');

/** With its byte-order mark. Bytes that are not UTF-8 could not be put back, so they are refused. */
export function exactText(file: string): string | null {
  const text = readIfPresent(file);
  if (text?.includes('\ufffd')) readText(file);
  return text;
}

/** Waybill trusts its own edit, so it must begin from a text that the user has trusted. */
function refuseUntrusted(ledger: Ledger, file: string, text: string | null): void {
  if (trustedTexts(ledger.home)[file] === (text === null ? undefined : withoutMark(text))) return;
  throw new WaybillError('the policy is not as you last trusted it', {
    location: { file },
    hint: 'Run `waybill trust` first. Nothing was changed.',
  });
}

function firstPolicy({ setup, gated: [host = 'claude-code'] }: Situation, file: string): string {
  return planPolicy({ ...setup, host }, file, null, false)?.text ?? '';
}

function fileFor(
  { setup, policy }: Situation,
  host: HostName | null,
): Pick<Undo, 'syntax' | 'needsTrust'> & { file: string } {
  if (!host) return { file: policy.file, syntax: 'yaml', needsTrust: policy.needsTrust };
  const file = HOST[host].controls.file(setup);
  return { file, syntax: file.endsWith('.toml') ? 'toml' : 'json', needsTrust: false };
}

/** Writes nothing, so that a file which can't be edited stops all of it. What is so already is left out. */
export function planTuning(ledger: Ledger, situation: Situation, wanted: readonly Wanted[]): Planned[] {
  const planned: Planned[] = [];
  for (const { edits, ...row } of wanted) {
    const { file, syntax, needsTrust } = fileFor(situation, row.host);
    const earlier = planned.findLast((each) => each.file === file)?.undo;
    const present = earlier?.after ?? exactText(file);
    if (needsTrust && !earlier) refuseUntrusted(ledger, file, present);
    const before = present ?? (row.host ? '' : firstPolicy(situation, file));
    const [applied] = tunings.where(ledger, 'file = ? AND undoneAt IS NULL', file);
    const began = present === null ? before : ((earlier ?? (applied?.undo as Undo | undefined))?.began ?? null);

    const settings = new SettingsText(file, syntax, before);
    const make = (some: SettingEdit[]): Made[] => some.flatMap((edit) => settings.make(edit) ?? []);
    if (!row.host) readPolicy(withoutMark(before), file);
    const made = make(edits(withoutMark(before)));
    if (!row.host) made.push(...make(testsBroughtUp(withoutMark(before), withoutMark(settings.text))));
    if (made.length > 0)
      planned.push({ row, file, undo: { syntax, before, after: settings.text, made, began, needsTrust } });
  }
  return planned;
}

/** Each change is on the ledger before it is in its file, so that one which is cut short can be undone too. */
export async function applyTuning(
  ledger: Ledger,
  { setup, project }: Situation,
  planned: readonly Planned[],
): Promise<void> {
  const appliedAt = Date.now();
  for (const { row, file, undo } of planned) {
    const present = exactText(file);
    if ((present ?? undo.began) !== undo.before)
      throw new WaybillError('the file changed while you were asked', {
        code: 'blocked',
        location: { file },
        hint: 'Run the command again.',
      });
    const id = tunings.insert(ledger, { ...row, appliedAt, project, file, undo });
    try {
      applyEdits([{ file, text: undo.after, what: '' }]);
    } catch (error) {
      ledger.run('DELETE FROM tunings WHERE id = ?', id);
      throw error;
    }
    if (undo.needsTrust) trustPolicy(ledger.home, file, withoutMark(undo.after));
    if (present === null && row.host && project) await keepOutOfGit(setup, file);
  }
}
