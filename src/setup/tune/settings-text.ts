// Makes edits to a settings file's text, and takes them back, whatever else has been changed in between.
import { isDeepStrictEqual } from 'node:util';
import { isWaybillError, messageOf, WaybillError } from '../../core/errors.js';
import type { SettingEdit, SettingPath } from '../../hosts/tuning.js';
import { type Format, JSON_FORMAT, type Place, TOML_FORMAT, YAML_FORMAT } from './formats.js';

/** An edit that was made. Undefined is absent. With `isItem`, `now` was added to the list at `path`. */
export interface Made {
  path: SettingPath;
  was?: unknown;
  now?: unknown;
  isItem?: boolean;
}

export type Syntax = 'json' | 'toml' | 'yaml';

const FORMATS: Record<Syntax, Format> = { json: JSON_FORMAT, toml: TOML_FORMAT, yaml: YAML_FORMAT };
const BOM = '\ufeff';

export const nameOfSetting = (path: SettingPath): string =>
  path.map((step) => (typeof step === 'object' ? step.id : step)).join('.');

export class SettingsText {
  readonly #format: Format;
  readonly #mark: string;
  #text: string;

  constructor(
    readonly file: string,
    syntax: Syntax,
    text: string,
  ) {
    this.#format = FORMATS[syntax];
    this.#mark = text.startsWith(BOM) ? BOM : '';
    this.#text = text.slice(this.#mark.length);
  }

  get text(): string {
    return this.#mark + this.#text;
  }

  /** Null where it was so already. */
  make(edit: SettingEdit): Made | null {
    const { path } = edit;
    const was = this.#find(path).value;
    if (!('add' in edit)) {
      if (isDeepStrictEqual(was, edit.value)) return null;
      this.#set(path, edit.value);
      return { path, was, now: edit.value };
    }
    if (Array.isArray(was) && was.some((item) => isDeepStrictEqual(item, edit.add))) return null;
    if (was === undefined) this.#set(path, [edit.add]);
    else this.#insert(path, Array.isArray(was) ? was.length : 0, edit.add);
    return { path, now: edit.add, isItem: true };
  }

  /** False where the value has been changed since, and so stays. */
  takeBack({ path, was, now, isItem }: Made): boolean {
    const { value } = this.#find(path);
    const index = path.at(-1);
    if (isItem) {
      const place = Array.isArray(value) ? value.findIndex((item) => isDeepStrictEqual(item, now)) : -1;
      if (place >= 0) this.#set([...path, place], undefined);
      return place >= 0 || this.#find([...path, { id: Object(now).id }]).value === undefined;
    }
    if (typeof index === 'number' && now === undefined) {
      const list = this.#find(path.slice(0, -1)).value;
      if (Array.isArray(list) && !list.includes(was))
        this.#insert(path.slice(0, -1), Math.min(index, list.length), was);
      return Array.isArray(list);
    }
    if (isDeepStrictEqual(value, now)) this.#set(path, was);
    return [now, was].some((each) => isDeepStrictEqual(value, each));
  }

  #find(path: SettingPath): { place: Place; value: unknown } {
    const place: Place = [];
    let value = this.#read();
    for (const step of path) {
      const items: unknown[] = Array.isArray(value) ? value : [];
      const key = typeof step === 'object' ? items.findIndex((item) => step.id && Object(item).id === step.id) : step;
      place.push(key);
      value = Object.hasOwn(Object(value), key) ? Object(value)[key] : undefined;
    }
    return { place, value };
  }

  #read(): unknown {
    try {
      return structuredClone(this.#format.read(this.#text, this.file));
    } catch (error) {
      if (isWaybillError(error)) throw error;
      const hint = 'Fix the file and try again. Nothing was changed.';
      throw new WaybillError(messageOf(error).split('\n')[0] ?? '', { location: { file: this.file }, hint });
    }
  }

  #set(path: SettingPath, value: unknown): void {
    const { place } = this.#find(path);
    const index = place.at(-1);
    const edited = this.#format.set(this.#text, this.file, place, value);
    const list = path.slice(0, -1);
    if (value !== undefined || typeof index !== 'number') this.#accept(edited, path, value);
    else this.#accept(edited, list, (this.#find(list).value as unknown[]).toSpliced(index, 1));
  }

  #insert(path: SettingPath, index: number, item: unknown): void {
    const { place, value } = this.#find(path);
    if (!Array.isArray(value)) throw this.#refusal(path);
    this.#accept(this.#format.insert(this.#text, this.file, place, index, item), path, value.toSpliced(index, 0, item));
  }

  /** An edited text counts only once it reads back as meant. A list that is emptied may go. */
  #accept(edited: string, path: SettingPath, meant: unknown): void {
    this.#text = edited;
    let found: unknown;
    try {
      found = this.#find(path).value;
    } catch {
      throw this.#refusal(path);
    }
    if (!isDeepStrictEqual(found, meant) && !isDeepStrictEqual(found ?? [], meant)) throw this.#refusal(path);
  }

  #refusal(path: SettingPath): WaybillError {
    return new WaybillError(`\`${nameOfSetting(path)}\` is laid out in a way that Waybill can't edit`, {
      location: { file: this.file },
      hint: 'Change it yourself, or write it plainly, one key to a line. Nothing was changed.',
    });
  }
}
