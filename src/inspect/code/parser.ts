import { readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { loadBuiltBundle } from '../../system/cached-bundle.js';
import { packageRoot } from '../../system/package-root.js';

export type Node = TreeSitter.Node;
export type Grammar = 'javascript' | 'typescript' | 'tsx' | 'python' | 'go' | 'rust' | 'java';

const GRAMMARS = new Map<string, Grammar>([
  ...['.js', '.mjs', '.cjs'].map((extension) => [extension, 'javascript'] as const),
  ...['.ts', '.mts', '.cts'].map((extension) => [extension, 'typescript'] as const),
  // JavaScript's grammar fails on a keyword as an attribute, such as `class`.
  ['.jsx', 'tsx'],
  ['.tsx', 'tsx'],
  ['.py', 'python'],
  ['.pyi', 'python'],
  ['.go', 'go'],
  ['.rs', 'rust'],
  ['.java', 'java'],
]);
export const MAX_CHARACTERS = 1_000_000;
/** Recovery from errors can take time out of all proportion. The parser reports once in 100 steps. */
const MAX_REPORTS = 50_000;
const FOLDER = join(packageRoot, 'dist', 'grammars');

export const grammarOf = (path: string): Grammar | undefined => GRAMMARS.get(extname(path));

let code: typeof TreeSitter | undefined;
let runtime: Promise<typeof TreeSitter> | undefined;
const parsers = new Map<Grammar, Promise<TreeSitter.Parser>>();

export function loadParserCode(): typeof TreeSitter {
  code ??= loadBuiltBundle<typeof TreeSitter>(join(FOLDER, 'tree-sitter.cjs'));
  return code;
}

async function loadRuntime(): Promise<typeof TreeSitter> {
  const library = loadParserCode();
  await library.Parser.init();
  return library;
}

async function loadParser(grammar: Grammar): Promise<TreeSitter.Parser> {
  runtime ??= loadRuntime();
  const { Parser, Language } = await runtime;
  return new Parser().setLanguage(await Language.load(readFileSync(join(FOLDER, `tree-sitter-${grammar}.wasm`))));
}

/** Gives a text's syntax tree, or null when it is too large or too tangled to parse. */
export type Parse = (text: string) => Node | null;

/** Trees live outside the garbage collector's reach, so they last only as long as `use`. */
export async function withParsers<Result>(
  use: (parserFor: (grammar: Grammar) => Promise<Parse>) => Promise<Result>,
): Promise<Result> {
  const trees: TreeSitter.Tree[] = [];
  const parserFor = async (grammar: Grammar): Promise<Parse> => {
    const loading = parsers.get(grammar) ?? loadParser(grammar);
    parsers.set(grammar, loading);
    const parser = await loading;
    return (text) => {
      if (text.length > MAX_CHARACTERS) return null;
      let reports = 0;
      parser.reset();
      // The grammar takes no macro with the name of a built-in type.
      const tree = parser.parse(grammar === 'rust' ? text.replace(/\bstr!/g, 'Str!') : text, null, {
        progressCallback: () => ++reports > MAX_REPORTS,
      });
      if (tree) trees.push(tree);
      return tree?.rootNode ?? null;
    };
  };
  try {
    return await use(parserFor);
  } finally {
    for (const tree of trees) tree.delete();
  }
}
