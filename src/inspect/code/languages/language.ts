import type { Syntax } from '../syntax.js';

/** Something that keeps a test from running, or from counting when it fails. */
export interface Skip {
  always: boolean;
  node: Syntax;
}

export interface TestCase {
  name: string;
  /** The names of the groups around it. */
  suite: string;
  line: number;
  body: Syntax;
  /** Decorators, attributes and annotations, its groups' included, and the rows that a group declares for it. */
  marks: Syntax[];
  /** What it is run once for each row of. */
  tables: Syntax[];
  skips: Skip[];
  /** The mark that runs it to the exclusion of others. */
  focus?: Syntax;
  /** The mark by which it passes only when it throws. */
  mustThrow?: Syntax;
  /** It runs only where something else includes it, as a mixin's tests do. */
  isBorrowed?: boolean;
}

/** What a file holds that a runner would collect, and the functions and values that those tests can use. */
export interface Contents {
  tests: TestCase[];
  definitions: Map<string, Syntax>;
}

export interface Language {
  /** The names of files that its runners collect with no settings. */
  collected: RegExp;
  read(root: Syntax, path: string): Contents;
}
