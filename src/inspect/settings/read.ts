// A settings file as a flat list of values, so that comments, layout and order are no change.
import { lineAt } from '../lines.js';

export interface Setting {
  /** The keys that lead to it, joined by dots. A list's places are left out. */
  key: string;
  value: string;
}

/** A file that its own parser refuses is compared line by line. */
export async function settingsOf(path: string, text: string | null): Promise<Setting[]> {
  if (text === null) return [];
  if (/\.[cm]?[jt]s$/.test(path)) return inScript(text);
  if (path.endsWith('.xml')) return inXml(text);
  if (/\.gradle(\.kts)?$/.test(path)) return inBlocks(text);
  if (/\.(ini|cfg|properties)$|(\.flake8|pylintrc|\.coveragerc|\.editorconfig|\.npmrc)$/.test(path)) return inIni(text);
  try {
    if (path.endsWith('.toml')) return flattened((await import('./toml.js')).parseToml(text));
    if (/\.json[c5]?$/.test(path) || (/rc$/.test(path) && /^\s*\{/.test(text)))
      return flattened((await import('./json.js')).parseJson(text));
    if (/\.ya?ml$/.test(path)) return flattened((await import('./yaml.js')).parseYaml(text));
  } catch {}
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !/^(#|\/\/)/.test(line))
    .map((value) => ({ key: '', value }));
}

/** Where a setting stands, as nearly as its text can tell. */
export function lineOf({ key, value }: Setting, text: string | null): number {
  const last = (text ?? '').indexOf(key.split('.').at(-1) ?? '');
  const at = (text ?? '').indexOf(value, last);
  return lineAt(text ?? '', at < 0 ? last : at);
}

function flattened(value: unknown, key = ''): Setting[] {
  if (Array.isArray(value)) return value.flatMap((each) => flattened(each, key));
  if (typeof value !== 'object' || value === null || value instanceof Date) return [{ key, value: String(value) }];
  return Object.entries(value).flatMap(([name, each]) => flattened(each, key ? `${key}.${name}` : name));
}

const SCRIPT_TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|(["'`])((?:\\.|(?!\1)[^\\])*)\1(\s*:)?|(?<=[:,[(=]\s{0,40})\/(?:\\.|[^/\n\\])+\/[a-z]*|([\w$.]+)(\s*:|\s*=(?![=>]))?|[{}[\](),;!]/g;

/** Every literal and name of a script, under the keys of the objects that it stands in. Nothing is run. */
function inScript(source: string): Setting[] {
  const settings: Setting[] = [];
  const keys = [''];
  for (const [token, , quoted, colon, name, assigns] of source.matchAll(SCRIPT_TOKEN)) {
    if (/^\/[/*]/.test(token)) continue;
    if (colon || assigns) keys[keys.length - 1] = (quoted ?? name ?? '').replace(/^module\.exports$/, '');
    else if ('{[('.includes(token)) keys.push('');
    else if ('}])'.includes(token)) keys.length = Math.max(keys.length - 1, 1);
    else if (',;'.includes(token)) keys[keys.length - 1] = '';
    else
      settings.push({
        key: keys.filter(Boolean).join('.'),
        value: quoted?.replaceAll('\\\\', '\\') ?? (name ? asName(name) : token),
      });
  }
  return settings;
}

/** A name stands in angle brackets, apart from the strings. */
function asName(name: string): string {
  return /^(true|false|[\d.]+)$/.test(name) ? name : `<${name}>`;
}

function inIni(text: string): Setting[] {
  const settings: Setting[] = [];
  let [section, name] = ['', ''];
  for (const line of text.split('\n')) {
    if (/^\s*([#;]|$)/.test(line)) continue;
    const header = /^\[(.*)\]/.exec(line)?.[1];
    const pair = /^([^\s=:][^=:]*)[=:](.*)$/.exec(line);
    if (header !== undefined) section = `${header}.`;
    else if (pair) name = (pair[1] ?? '').trim();
    const values = header === undefined ? (pair?.[2] ?? line).replace(/\s#.*/, '').split(',') : [];
    for (const value of values) if (value.trim()) settings.push({ key: section + name, value: value.trim() });
  }
  return settings;
}

/** A Maven plugin's settings stand under its `artifactId`. */
function inXml(text: string): Setting[] {
  const settings: Setting[] = [];
  const keys: string[] = [];
  const tags = text.replace(/<!--[\s\S]*?-->/g, '').matchAll(/<(\/?)([\w.:-]+)([^<>]*)>([^<]*)/g);
  for (const [, closes, name = '', attributes = '', content = ''] of tags) {
    if (closes) {
      keys.pop();
      continue;
    }
    const value = `${attributes.replace(/\/$/, '')} ${content}`.replace(/\s+/g, ' ').trim();
    if (name === 'artifactId' && keys.at(-1) === 'plugin') keys[keys.length - 1] = value;
    if (value || attributes.endsWith('/')) settings.push({ key: [...keys, name].join('.'), value });
    if (!attributes.endsWith('/')) keys.push(name);
  }
  return settings;
}

/** Gradle's statements, under the blocks that hold them. */
function inBlocks(text: string): Setting[] {
  const settings: Setting[] = [];
  const keys: string[] = [];
  const code = text.replace(/("[^"\n]*"|'[^'\n]*')|\/\/.*|\/\*[\s\S]*?\*\//g, '$1');
  for (const [, statement = '', end] of code.matchAll(/((?:"[^"\n]*"|'[^'\n]*'|[^{};\n])*)([{};\n]|$)/g)) {
    const value = statement.replace(/\s+/g, ' ').trim();
    if (end === '{') keys.push(value);
    else if (value) settings.push({ key: keys.join('.'), value });
    if (end === '}') keys.pop();
  }
  return settings;
}

export function identity({ key, value }: Setting): string {
  return `${key}\0${value}`;
}
