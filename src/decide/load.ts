import { createHash } from 'node:crypto';
import { dirname, resolve } from 'node:path';
import { type Document, readDocument, suggest } from '../core/document.js';
import { WaybillError } from '../core/errors.js';
import { isInside } from '../system/project.js';
import { readText } from '../system/read-text.js';
import { isTimeZone, readTimestamp } from './cells/timestamp.js';
import { compileRules, type Rules } from './rules.js';
import { type DecisionSpec, decisionSchema } from './schema.js';

/** A decision whose rules have passed their checks. */
export interface DecisionPlan {
  /** Names it in messages. */
  file: string;
  /** Where its paths and commands start. */
  folder: string;
  text: string;
  spec: DecisionSpec;
  rules: Rules;
  ruleHash: string;
}

export interface Confinement {
  /** A real path. The decision and its sources must be files under it: no command, no url. */
  root?: string;
}

export function loadDecision(
  file: string,
  { root, cwd = process.cwd() }: Confinement & { cwd?: string } = {},
): DecisionPlan {
  if (root && !isInside(root, cwd, resolve(cwd, file)))
    throw new WaybillError('the file is outside the project', { location: { file } });
  const path = resolve(cwd, file);
  return readDecision(readText(path), { file, folder: dirname(path), root });
}

/** `text` is YAML or JSON, so a decision held as a value goes through `JSON.stringify`. */
export function readDecision(
  text: string,
  { file, folder, root }: Confinement & { file: string; folder: string },
): DecisionPlan {
  const document = readDocument(text, file, decisionSchema);
  checkNames(document);
  checkSources(document, folder, root);
  const { key, fields, exclude, rank } = document.value;
  const ruleHash = createHash('sha256').update(JSON.stringify({ key, fields, exclude, rank })).digest('hex');
  return { file, folder, text, spec: document.value, rules: compileRules(document), ruleHash };
}

/** The time that rules see as `now`. With no zone it is UTC, as in the tables. */
export function readNow(text: string | undefined): Date {
  if (text === undefined) return new Date();
  const reading = readTimestamp(text.trim(), 'UTC');
  const [time, other] = new Set(typeof reading === 'object' ? Object.values(reading) : [reading]);
  if (typeof time === 'number' && other === undefined) return new Date(time);
  throw new WaybillError(`the time \`${text}\` is ${other === undefined ? 'not a date' : 'ambiguous'}`, {
    hint: 'Write it as 2026-03-02T14:30:00Z.',
  });
}

function checkNames({ value: { key, fields, sources, tests }, errorAt }: Document<DecisionSpec>): void {
  for (const name of Object.keys(fields)) {
    if (!/^[A-Za-z_]\w*$/.test(name) || name in Object.prototype) {
      throw errorAt(
        ['fields', name],
        `a rule can't name a field \`${name}\``,
        'Use letters, digits and _. The field due_date finds the column "Due Date".',
      );
    }
  }
  if (key in Object.prototype) throw errorAt(['key'], `the key can't be named \`${key}\``, 'Rename the column.');
  tests.forEach((test, index) => {
    const stranger = Object.keys(test.sources).find((name) => !Object.hasOwn(sources, name));
    if (stranger === undefined) return;
    throw errorAt(
      ['tests', index, 'sources', stranger],
      `no source is named \`${stranger}\``,
      suggest(stranger, Object.keys(sources)),
    );
  });
}

function checkSources(
  { value: { sources, fields }, errorAt }: Document<DecisionSpec>,
  folder: string,
  root?: string,
): void {
  for (const [name, source] of Object.entries(sources)) {
    const refuse = (key: string, message: string, hint?: string): Error =>
      errorAt(['sources', name, key], message, hint);
    // JavaScript puts such keys first, which would change the source that lists the candidates.
    if (/^\d+$/.test(name)) throw refuse('', `a source can't be named \`${name}\``, 'Start its name with a letter.');
    const stranger = source.fields?.find((field) => !Object.hasOwn(fields, field));
    if (stranger !== undefined)
      throw refuse('fields', `\`${stranger}\` is not in \`fields\``, suggest(stranger, Object.keys(fields)));
    if (source.timezone !== undefined && !isTimeZone(source.timezone)) {
      throw refuse(
        'timezone',
        `\`${source.timezone}\` is not a time zone`,
        'Use a name such as Europe/Berlin or America/New_York.',
      );
    }
    if (source.env && !source.command)
      throw refuse('env', '`env` is for a `command` source', 'A url takes `tokenEnv`.');
    if (source.tokenEnv && !source.url)
      throw refuse('tokenEnv', '`tokenEnv` is for a `url` source', 'A command takes `env`.');
    if (source.url && /^[^/]*\/\/[^/]*@/.test(source.url)) {
      throw refuse(
        'url',
        'the address holds a login, which would be stored with the decision',
        'Use `tokenEnv`, or a command.',
      );
    }
    if (!root) continue;
    if (!source.file) {
      throw refuse(
        '',
        `the source \`${name}\` is not a file, and only files are read here`,
        'Save its table to a file in the project, or have a person run `waybill decide`.',
      );
    }
    if (!isInside(root, folder, resolve(folder, source.file)))
      throw refuse('file', `\`${source.file}\` is outside the project`);
  }
}
