// Edits to one value of a settings file, which leave every other byte as it is. The caller reads each result back.
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import {
  isCollection,
  isMap,
  isNode,
  isPair,
  isSeq,
  type Node,
  parseDocument,
  parse as parseYaml,
  stringify as stringifyYaml,
} from 'yaml';
import { readJsonSettings, setJson } from '../../system/json-settings.js';

export type Place = (string | number)[];

export interface Format {
  read(text: string, file: string): unknown;
  /** Undefined removes it. */
  set(text: string, file: string, place: Place, value: unknown): string;
  /** Into a list that is there. */
  insert(text: string, file: string, list: Place, index: number, item: unknown): string;
}

const eolOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');
const spliced = (text: string, start: number, end: number, put = ''): string =>
  text.slice(0, start) + put.replaceAll('\n', eolOf(text)) + text.slice(end);
const lineStart = (text: string, offset: number): number => text.lastIndexOf('\n', offset - 1) + 1;
/** Past the end of the line on which the text before `offset` ends. */
const lineEnd = (text: string, offset: number): number => text.indexOf('\n', offset - 1) + 1 || text.length;
/** Whole lines, at the start of a line or at an end that has no line feed. */
const withLines = (text: string, offset: number, lines: string): string =>
  spliced(text, offset, offset, offset > 0 && text[offset - 1] !== '\n' ? `\n${lines}` : lines);

export const JSON_FORMAT: Format = {
  read: readJsonSettings,
  set: setJson,
  insert: (text, file, list, _index, item) => setJson(text, file, [...list, -1], item),
};

/** Only a plain key at the top, or in a table one level down. No library edits TOML in place. */
export const TOML_FORMAT: Format = {
  read: (text) => parseToml(text),
  set(text, _file, place, value) {
    const [key = '', table] = place.toReversed();
    const line = value === undefined ? '' : `${stringifyToml({ [key]: value }).trim()}\n`;
    const header =
      table === undefined
        ? /^(?:#:.*\r?\n)?/.exec(text)
        : new RegExp(`(?:^\\r?\\n)?^[ \\t]*\\[${table}\\].*\\r?\\n?`, 'm').exec(text);
    const dotted = new RegExp(`^[ \\t]*${table}\\.`, 'm').test(text);
    if (!header && !dotted) return withLines(text, text.length, `${text ? '\n' : ''}[${table}]\n${line}`);

    const start = header ? header.index + header[0].length : 0;
    const body =
      text
        .slice(start)
        .split(/^(?=[ \t]*\[)/m)[0]
        ?.replace(/^[ \t]*\[.*/s, '') ?? '';
    const prefix = header ? '' : `${table}.`;
    const found = new RegExp(`^([ \\t]*${prefix}["']?${key}["']?[ \\t]*=[ \\t]*)([^\\s#]+).*\\r?\\n?`, 'm').exec(body);
    if (!found) return withLines(text, start, prefix + line);
    const [whole, lead = '', old = ''] = found;
    const at = start + found.index;
    if (value !== undefined) return spliced(text, at + lead.length, at + lead.length + old.length, String(value));
    const emptiesTable = header && table !== undefined && body.trim() === whole.trim();
    return spliced(text, emptiesTable ? header.index : at, at + whole.length);
  },
  insert: (text) => text,
};

const inline = (value: unknown): string =>
  stringifyYaml(value, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 }).trim();
const block = (value: unknown, indent: string): string =>
  stringifyYaml(value, { lineWidth: 0 }).replace(/^(?=.)/gm, indent);
const startOf = (item: unknown): number => ((isPair(item) ? item.key : item) as Node).range?.[0] ?? 0;

/** Without the comments and blank lines after it, which belong to what follows. */
function endOf(item: unknown): number {
  if (isPair(item)) return endOf(item.value ?? item.key);
  return isCollection(item) && !item.flow ? endOf(item.items.at(-1)) : ((item as Node).range?.[1] ?? 0);
}

function removeYaml(text: string, place: Place): string {
  const document = parseDocument(text);
  const parent = place.length > 1 ? document.getIn(place.slice(0, -1), true) : document.contents;
  if (!isCollection(parent)) return text;
  const key = place.at(-1);
  const index = isMap(parent) ? parent.items.findIndex((pair) => String(pair.key) === key) : Number(key);
  const [before, item, after] = [-1, 0, 1].map((step) => parent.items[index + step]);
  if (!parent.flow) return spliced(text, lineStart(text, startOf(item)), lineEnd(text, endOf(item)));
  return before
    ? spliced(text, endOf(before), endOf(item))
    : spliced(text, startOf(item), after ? startOf(after) : endOf(item));
}

/** A new key can go only at the top. */
export const YAML_FORMAT: Format = {
  read: (text) => parseYaml(text),
  set(text, _file, place, value) {
    if (value === undefined) return removeYaml(text, place);
    const document = parseDocument(text);
    const node = document.getIn(place, true);
    if (isNode(node)) return spliced(text, startOf(node), endOf(node), inline(value));
    return withLines(text, lineEnd(text, endOf(document.contents)), block({ [place.join('.')]: value }, ''));
  },
  insert(text, _file, list, index, item) {
    const node = parseDocument(text).getIn(list, true);
    if (!isSeq(node)) return text;
    const [last, next] = [node.items.at(-1), node.items[index]];
    if (node.flow) {
      const at = next ? startOf(next) : last ? endOf(last) : startOf(node) + 1;
      return spliced(text, at, at, next ? `${inline(item)}, ` : `${last ? ', ' : ''}${inline(item)}`);
    }
    const lines = block([item], text.slice(lineStart(text, startOf(node)), startOf(node)));
    return withLines(text, next ? lineStart(text, startOf(next)) : lineEnd(text, endOf(last)), lines);
  },
};
