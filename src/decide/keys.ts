// Programs respell keys: a table library writes 7 as 7.0, a spreadsheet drops the zeros of 007, and macOS parts é in two.
import { WaybillError } from '../core/errors.js';
import { clip, oneLine } from '../core/text.js';
import type { DecisionSpec } from './schema.js';

/** With `string` as the key's type, `7` and `7.0` are two keys, as two versions are. */
export function keysAreText({ key, fields }: DecisionSpec): boolean {
  return fields[key] === 'string';
}

/** One spelling for those that can only mean the same key. */
export function plainKey(key: string): string {
  return key.normalize('NFC').replace(/^(\d+)[.,]0{1,2}$/, '$1');
}

/** One spelling for those that may mean the same key. */
export function looseKey(key: string): string {
  const text = key
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^#|\.$/g, '')
    .replace(/^\d{1,3}(?:[,\s']\d{3})+(?=$|\.)/, (digits) => digits.replace(/\D/g, ''));
  const [, whole, fraction = ''] = /^0*(\d+)(?:[.,](\d*?)0*)?$/.exec(text.slice(0, 100)) ?? [];
  // Long ids have more digits than a number keeps.
  if (whole !== undefined && text.length <= 100) return fraction ? `${whole}.${fraction}` : whole;
  return /^[\d.]+e[-+]?\d+$/.test(text) && Number(text) < 1e15 ? String(Number(text)) : text;
}

export function indexLoosely(keys: Iterable<string>): Map<string, string[]> {
  const index = new Map<string, string[]>();
  for (const key of keys) {
    const loose = looseKey(key);
    if (!index.get(loose)?.push(key)) index.set(loose, [key]);
  }
  return index;
}

export function shownKey(key: string): string {
  return `\`${clip(oneLine(key), 80)}\``;
}

/**
 * The candidate that each of a source's other spellings stands for. One that may as well be another key is refused:
 * to join it and to leave it out could each give a wrong pick.
 */
export function respeltKeys(
  spec: DecisionSpec,
  source: string,
  own: ReadonlyMap<string, unknown>,
  candidates: ReadonlyMap<string, unknown>,
): Map<string, string> {
  const respelt = new Map<string, string>();
  const absent = [...candidates.keys()].filter((key) => !own.has(key));
  if (absent.length === 0) return respelt;
  const unmatched = indexLoosely([...own.keys()].filter((key) => !candidates.has(key)));
  const asText = keysAreText(spec);
  const spelling = (key: string): string => (asText ? key.normalize('NFC') : plainKey(key).replace(/^0+(?=\d+$)/, ''));
  for (const candidate of absent) {
    const near = unmatched.get(looseKey(candidate)) ?? [];
    const [key, other] = near.filter((each) => spelling(each) === spelling(candidate));
    if (key !== undefined && other === undefined && !respelt.has(key)) respelt.set(key, candidate);
    else if (near[0] !== undefined && !asText)
      throw mayBeOneKey(
        spec,
        `\`${source}\` has no row for ${shownKey(candidate)}, and has one for ${shownKey(near[0])}`,
      );
  }
  return respelt;
}

export function mayBeOneKey({ key }: DecisionSpec, problem: string): WaybillError {
  return new WaybillError(`${problem}, which may be the same key`, {
    hint: `Spell them alike. If they are two keys, add \`${key}: string\` to \`fields\`.`,
  });
}
