import type { WorkClass } from '../vocabulary.js';
import { type Block, findBlocks } from './block.js';
import type { Contract } from './schema.js';

/** What a brief says of itself. */
export type Declaration =
  | { kind: 'none' }
  | { kind: 'judgment'; why: string; review: boolean }
  | { kind: 'continue'; dispatchId: string }
  | { kind: 'contract'; contract: Contract }
  | { kind: 'fault'; fault: string };

export interface Classing {
  class: WorkClass;
  /** Empty when there is none. */
  fault: string;
  review: boolean;
}

const ONE_KEY = /^\s*["']?(judge?ment|review|continue)["']?[ \t]*:([\s\S]*)$/i;
const KEYS = 'items|step|output|check|guard|finalGuard|setup|env|scope|protect|permit|cwd|judgment|review|continue';
const OTHER_KEY = new RegExp(`^[ \\t]*["']?(${KEYS})["']?:`, 'm');
const PREAMBLE = /^(?:[ \t]*(?:#.*|---)?\r?\n)+/;

/**
 * Reads all that needs no YAML parser, which the hook loads only for a contract.
 * A reason is free text: `judgment: API design: naming` is no syntax error.
 */
export function declarationOrBlock(prompt: string): Declaration | ({ kind: 'block' } & Block) {
  const [block, second] = findBlocks(prompt);
  if (!block) return { kind: 'none' };
  if (second && second.text.trim() !== block.text.trim()) {
    return { kind: 'fault', fault: 'the prompt opens and closes with different `waybill` blocks. Keep one.' };
  }
  return oneKeyDeclaration(block.text) ?? { kind: 'block', ...block };
}

export function oneKeyDeclaration(text: string): Declaration | null {
  const [, written, rest = ''] = ONE_KEY.exec(asBlockMap(text.replace(PREAMBLE, ''))) ?? [];
  if (!written) return null;
  const key = written.toLowerCase();
  const value = rest
    .trim()
    .replace(/^[|>][-+]?[ \t]*\r?\n\s*/, '')
    .replace(/^(["'])([\s\S]*)\1$/, '$2');
  if (OTHER_KEY.test(rest.slice(`${rest}\n`.indexOf('\n')))) {
    return { kind: 'fault', fault: `a block with \`${key}\` holds nothing else. Remove it, or remove the other keys.` };
  }
  if (value === '') return { kind: 'fault', fault: `\`${key}\` is empty. Give its value on the same line.` };
  if (key === 'continue') return { kind: 'continue', dispatchId: value.split(/\s/)[0] ?? '' };
  return { kind: 'judgment', why: value, review: key === 'review' };
}

/** JSON or a flow map, with each key on a line of its own. */
function asBlockMap(text: string): string {
  const inside = /^\{([\s\S]*)\}$/.exec(text.trim())?.[1];
  if (inside === undefined) return text;
  try {
    return Object.entries(JSON.parse(text))
      .map(
        ([key, value]) =>
          `${key}: "${String(value ?? '')
            .replace(/\s+/g, ' ')
            .trim()}"`,
      )
      .join('\n');
  } catch {
    return inside
      .replace(new RegExp(`,(?=\\s*(["']?)(${KEYS})\\1:)`, 'g'), '\n')
      .trim()
      .replace(/,$/, '');
  }
}

/** The class that a declaration's text earns. Listing its items and probing its check may still find a fault. */
export function classOf(declaration: Declaration): Classing {
  switch (declaration.kind) {
    case 'contract':
    case 'continue':
      return { class: 'mechanical', fault: '', review: false };
    case 'judgment':
      return { class: 'judgment', fault: '', review: declaration.review };
    case 'fault':
      return { class: 'unstated', fault: declaration.fault, review: false };
    case 'none':
      return { class: 'unstated', fault: '', review: false };
  }
}
