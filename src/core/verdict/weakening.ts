/** The ways in which a change can pass a check without doing the work. */
export const WEAKENING_KINDS = [
  'test-removed',
  'test-skipped',
  'test-weakened',
  'suppression',
  'checker-config',
  'gutted',
  'work-lost',
] as const;

export interface Weakening {
  kind: (typeof WEAKENING_KINDS)[number];
  path: string;
  /** In the file as it is now, or as it was when the thing is gone. Null when the whole file is meant. */
  line: number | null;
  /** One short clause that says what to put back. */
  detail: string;
}

/** A finding as the inspection first makes it. */
export interface Suspected extends Weakening {
  /** Where the change also writes something that may make up for it: one clause that says what. */
  doubt?: string;
}
