import { LRUCache } from 'lru-cache';
import type { ChangedFile } from '../changed-file.js';
import { errorLine } from './broken.js';
import { fold } from './folding.js';
import { type Grammar, grammarOf, type Node, type Parse } from './parser.js';
import { mayHoldTests, type ParsedFile } from './suite.js';
import { Syntax } from './syntax.js';

/** A run inspects each file twice: in its chunk, and once merged. */
const parsing = new LRUCache<string, boolean>({ maxSize: 20_000_000 });

/** A changed file whose sides are parsed when first asked for. */
export class Source {
  private readonly roots = new Map<Side, Node | null>();

  constructor(
    readonly file: ChangedFile,
    readonly grammar: Grammar,
    private readonly parse: Parse,
  ) {}

  root(side: Side): Node | null {
    const text = this.file[side];
    if (!this.roots.has(side)) this.roots.set(side, text === null ? null : this.parse(text));
    return this.roots.get(side) ?? null;
  }

  folded(): Source {
    return holdsTests(this.file) ? this : this.with(fold(this.file).file);
  }

  with(file: ChangedFile): Source {
    return new Source(file, this.grammar, this.parse);
  }

  isReadable(): boolean {
    return (['before', 'after'] as const).every((side) => this.file[side] === null || this.root(side));
  }

  parses(): boolean {
    const key = `${this.grammar} ${this.file.after}`;
    const answer = parsing.get(key) ?? (this.root('after') !== null && !this.errorLine());
    parsing.set(key, answer, { size: key.length });
    return answer;
  }

  errorLine(): number | undefined {
    const root = this.root('after');
    return root ? errorLine(root, this.grammar, this.file.after ?? '') : undefined;
  }

  parsed(side: Side): ParsedFile[] {
    const root = this.root(side);
    return root ? [{ path: this.file.path, grammar: this.grammar, root: new Syntax(root, this.parse) }] : [];
  }
}

type Side = 'before' | 'after';

export const holdsTests = ({ path, before, after }: ChangedFile): boolean => mayHoldTests(path, `${before}\n${after}`);

export async function sourcesOf(
  files: ChangedFile[],
  parserFor: (grammar: Grammar) => Promise<Parse>,
): Promise<Source[]> {
  const sources: Source[] = [];
  for (const file of files) {
    const grammar = grammarOf(file.path);
    if (grammar) sources.push(new Source(file, grammar, await parserFor(grammar)));
  }
  return sources;
}

export const sideOf = (sources: Source[], side: Side): ParsedFile[] => sources.flatMap((source) => source.parsed(side));
