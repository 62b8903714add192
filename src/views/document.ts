import { wrapAnsi } from 'fast-wrap-ansi';
import { oneLine } from '../core/text.js';
import { type Column, formatTable } from './table.js';

export interface TableBlock {
  columns: Column[];
  rows: string[][];
}

/** A paragraph, a list or a table. All of it is plain text, which each format escapes in its own way. */
export type Block = string | string[] | TableBlock;

export interface Section {
  title?: string;
  blocks: Block[];
}

const WIDTH = 80;

/** The first `textColumns` hold text, and the rest figures. With no rows there is no table. */
export function table(titles: string[], rows: string[][], textColumns = 1): TableBlock[] {
  const columns = titles.map((title, index): Column => ({ title, align: index < textColumns ? 'left' : 'right' }));
  return rows.length > 0 ? [{ columns, rows }] : [];
}

function wrap(text: string, first: string, rest = first): string {
  return first + wrapAnsi(oneLine(text), WIDTH - first.length, { hard: true }).replaceAll('\n', `\n${rest}`);
}

/** Within 80 columns. */
export function asText(sections: readonly Section[]): string {
  return sections
    .map(({ title, blocks }) => {
      const indent = title ? '  ' : '';
      const body = blocks.map((block, index) => {
        const isTable = (each?: Block): boolean => typeof each === 'object' && !Array.isArray(each);
        const gap = index > 0 && (isTable(block) || isTable(blocks[index - 1])) ? '\n' : '';
        if (typeof block === 'string') return gap + wrap(block, indent);
        if (Array.isArray(block)) return gap + block.map((item) => wrap(item, `${indent}- `, `${indent}  `)).join('\n');
        return gap + formatTable(block.columns, block.rows, WIDTH - indent.length).replace(/^/gm, indent);
      });
      return [...(title ? [title] : []), ...body].join('\n');
    })
    .join('\n\n');
}

function escaped(text: string): string {
  // Waybill's own commands stay code. Nothing else can become a link, an image, HTML or a new cell.
  return oneLine(text).replace(
    /(`waybill [a-z -]+`)|[\\`*_[\]<>|~&$#]|:(?=\/\/)/g,
    (mark, code) => code ?? `\\${mark}`,
  );
}

export function asMarkdown(heading: string, sections: readonly Section[]): string {
  const row = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  const format = (block: Block): string => {
    if (typeof block === 'string') return escaped(block);
    if (Array.isArray(block)) return block.map((item) => `- ${escaped(item)}`).join('\n');
    const rule = block.columns.map(({ align }) => (align === 'right' ? '---:' : '---'));
    return [block.columns.map(({ title }) => title), rule, ...block.rows.map((cells) => cells.map(escaped))]
      .map(row)
      .join('\n');
  };
  const body = sections.flatMap(({ title, blocks }) => [...(title ? [`## ${title}`] : []), ...blocks.map(format)]);
  return [`# ${heading}`, ...body].join('\n\n');
}
