// A finding of the inspection, once it is weighed against the contract.
import { listSome } from '../text.js';
import { WEAKENING_KINDS, type Weakening } from './weakening.js';

export interface Weakened extends Weakening {
  /** False for a note: it does not bear on the check or the guard, or the contract means it. */
  refutes: boolean;
}

export function isWeakeningKind(word: string): word is Weakening['kind'] {
  return (WEAKENING_KINDS as readonly string[]).includes(word);
}

/** `test/a.test.js:12`. */
export function placeOf({ path, line }: Weakening): string {
  return line === null ? path : `${path}:${line}`;
}

/** `test-removed at test/a.test.js:12: put back the test "adds"`. */
export function describeWeakening(finding: Weakening): string {
  return `${finding.kind} at ${placeOf(finding)}: ${finding.detail}`;
}

const IN_WORDS: Record<Weakening['kind'], string> = {
  'test-removed': 'a removed test in',
  'test-skipped': 'a skipped test in',
  'test-weakened': 'a weakened test in',
  suppression: 'a suppression in',
  'checker-config': 'changed checker settings in',
  gutted: 'gutted code in',
  'work-lost': 'lost work in',
};

/** `a removed test in a.test.js, gutted code in b.js and 3 more`. */
export function summarize(findings: readonly Weakening[]): string {
  return listSome([...new Set(findings.map(({ kind, path }) => `${IN_WORDS[kind]} ${path}`))], 3);
}

/** `inspection can't tell whether a.test.js lost anything in a rewrite`. */
export function summarizeUnsure(unsure: readonly Weakening[]): string {
  const paths = listSome([...new Set(unsure.map(({ path }) => path))], 3);
  return `inspection can't tell whether anything was lost from ${paths}, or only rewritten`;
}

/** What a contract that means these findings would say. */
export function permitFor(findings: readonly Weakening[]): string {
  return `permit: [${[...new Set(findings.map(({ kind }) => kind))].join(', ')}]`;
}
