import {
  applyEdits,
  findNodeAtLocation,
  type JSONPath,
  modify,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { messageOf, WaybillError } from '../core/errors.js';

const UNTOUCHED = 'Fix the file and try again. Nothing was changed.';

/** Another program's settings. An empty file is an empty object, and anything invalid is refused. */
export function readJsonSettings(text: string, file: string): Record<string, unknown> {
  const errors: ParseError[] = [];
  const value = parse(text.replace(/^\ufeff/, ' '), errors, { allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (error) {
    const lines = text.slice(0, error.offset).split('\n');
    const problem = printParseErrorCode(error.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    const location = { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
    throw new WaybillError(`not valid JSON: ${problem}`, { location, hint: UNTOUCHED });
  }
  if (typeof value !== 'object' || Array.isArray(value))
    throw new WaybillError('not a JSON object', { location: { file }, hint: UNTOUCHED });
  return value;
}

/** Sets one value in place, or appends it at index -1. `undefined` removes it, and any parent that it leaves empty. */
export function setJson(text: string, file: string, path: JSONPath, value: unknown): string {
  if (text.startsWith('\ufeff')) return `\ufeff${setJson(text.slice(1), file, path, value)}`;
  if (value === undefined) return removed(text, path);
  const source = text.trim() === '' ? '{}\n' : text;
  const indent = /^[ \t]+(?=")/m.exec(source)?.[0] ?? '  ';
  const formattingOptions = {
    insertSpaces: indent[0] === ' ',
    tabSize: indent.length,
    eol: source.includes('\r\n') ? '\r\n' : '\n',
  };
  try {
    const [plain] = modify(source, path, value, {});
    if (!plain) return source;
    if (plain.length > 0 || !plain.content.startsWith(','))
      return applyEdits(source, modify(source, path, value, { formattingOptions }));
    // The library would format the neighbour's whole line too, so only the new text is laid out.
    const lead = /[ \t]*/.exec(source.slice(source.lastIndexOf('\n', plain.offset - 1) + 1))?.[0] ?? '';
    const fresh = plain.content.slice(1);
    const isProperty = /^"(?:[^"\\]|\\.)*"\s*:/.test(fresh);
    const added = JSON.stringify(JSON.parse(isProperty ? `{${fresh}}` : `[${fresh}]`), null, indent);
    const lines = added
      .split('\n')
      .slice(1, -1)
      .map((line) => lead + line.slice(indent.length));
    return applyEdits(source, [{ ...plain, content: [',', ...lines].join(formattingOptions.eol) }]);
  } catch (error) {
    throw new WaybillError(`\`${path.join('.')}\` can't be set: ${messageOf(error)}`, {
      location: { file },
      hint: UNTOUCHED,
    });
  }
}

function removed(text: string, path: JSONPath): string {
  const root = parseTree(text);
  const found = root && findNodeAtLocation(root, path);
  if (!found) return text;
  const node = found.parent?.type === 'property' ? found.parent : found;
  const siblings = node.parent?.children ?? [];
  if (siblings.length === 1 && path.length > 1) return removed(text, path.slice(0, -1));
  const before: Node | undefined = siblings[siblings.indexOf(node) - 1];
  if (!before) return applyEdits(text, modify(text, path, undefined, {}));
  // From the comma to the value's end: exactly what adding it put there.
  const gap = text.slice(before.offset + before.length, node.offset);
  const kept = gap.replace(/^((?:\s|\/\/.*|\/\*[\s\S]*?\*\/)*),/, '$1');
  return (
    text.slice(0, before.offset + before.length) +
    (kept.trim() === '' ? '' : kept) +
    text.slice(node.offset + node.length)
  );
}
