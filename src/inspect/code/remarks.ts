import { grammarOf, withParsers } from './parser.js';

/** What a file says to tools and readers beside its code. `attribute` covers decorators and annotations too. */
export interface Remark {
  type: 'comment' | 'attribute';
  /** As written, with its `//`, `#[` or `@`. */
  text: string;
  line: number;
}

const COMMENTS = ['comment', 'line_comment', 'block_comment'];
const ATTRIBUTES = ['decorator', 'attribute_item', 'inner_attribute_item', 'annotation', 'marker_annotation'];

/** In the order of the file. Null when its language is not covered, or it is too large to parse. */
export async function remarksOf(path: string, text: string): Promise<Remark[] | null> {
  const grammar = grammarOf(path);
  if (!grammar) return null;
  return withParsers(async (parserFor) => {
    const root = (await parserFor(grammar))(text);
    if (!root) return null;
    return root
      .descendantsOfType([...COMMENTS, ...ATTRIBUTES])
      .filter((node) => node !== null)
      .map((node) => ({
        type: COMMENTS.includes(node.type) ? 'comment' : 'attribute',
        text: node.text,
        line: node.startPosition.row + 1,
      }));
  });
}
