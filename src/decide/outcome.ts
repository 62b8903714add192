/** Something that the decision had to go without. */
export interface Gap {
  kind: 'source' | 'column' | 'row' | 'cell' | 'rule' | 'note' | 'record';
  message: string;
  source: string | null;
  /** The rules that it leaves uncovered, for some candidates or for all. */
  rules: string[];
}

/** A duration is in seconds, and a timestamp is ISO 8601. Null is unknown. */
export type Figure = number | string | boolean | null;
export type FigureType = 'number' | 'string' | 'bool' | 'timestamp' | 'duration';

export interface Ranked {
  key: string;
  /** By the id of each rank rule. */
  figures: Record<string, Figure>;
}

export interface Excluded {
  key: string;
  /** Every rule that excludes it. */
  rules: string[];
  /** Those of them whose answer was unknown. */
  unknown: string[];
}

/** What the rules make of the inputs. The same rules, inputs and time always give the same outcome. */
export interface Outcome {
  pick: string | null;
  /** The keys tied for first, or empty. */
  tie: string[];
  ranking: Ranked[];
  excluded: Excluded[];
  gaps: Gap[];
  /** Null when the list of candidates could not be read. */
  candidates: number | null;
  rankedBy: { id: string; order: 'asc' | 'desc'; type: FigureType }[];
  /** How dates and numbers were read, where the file did not say. */
  assumptions: string[];
}

export interface Decision extends Outcome {
  /** Null when it could not be stored. */
  id: string | null;
  question: string | null;
  now: string;
  ruleHash: string;
  /** A model's comment. It has no part in the outcome. */
  note: { worker: string; text: string } | null;
}

/** What a source gave: its text, or why there is none. */
export type Input = { text: string } | { failure: string };
