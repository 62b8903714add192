import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MAX_LINE_BYTES } from '../../system/lines.js';
import { packageRoot } from '../../system/package-root.js';
import { Field, type Line } from './scanner/findings.js';

interface Exports {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };
  fieldsAddress(): number;
  bufferAddress(): number;
  scan(start: number, end: number): Line;
}

/** Node's types leave it out, and the DOM's would let in a browser's globals. */
declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

const PAGE_BYTES = 1 << 16;
const NAME_SLOTS = 251;

/** The compiled `scanner/`. Lines are read straight into its memory, of which only the pages in use take up room. */
export class LineScanner {
  readonly buffer: Buffer;
  readonly scan: Exports['scan'];
  readonly #fields: Int32Array;
  readonly #names: string[] = Array(NAME_SLOTS).fill('');

  constructor() {
    const code = readFileSync(join(packageRoot, 'dist/scanner.wasm'));
    const { memory, fieldsAddress, bufferAddress, scan } = new WebAssembly.Instance(new WebAssembly.Module(code))
      .exports;
    // One more, since it looks a little past the end of a line.
    memory.grow(MAX_LINE_BYTES / PAGE_BYTES + 1);
    this.buffer = Buffer.from(memory.buffer, bufferAddress(), MAX_LINE_BYTES);
    this.#fields = new Int32Array(memory.buffer, fieldsAddress(), Field.Count);
    this.scan = scan;
  }

  number(field: Field): number {
    return this.#fields[field] as number;
  }

  text(field: Field, encoding: 'latin1' | 'utf8' = 'latin1'): string {
    return this.buffer.toString(encoding, this.number(field), this.number(field + 1));
  }

  /** For the few names that come again and again, such as models and tools: one string serves for each. */
  name(field: Field): string {
    const { buffer } = this;
    const start = this.number(field);
    const length = this.number(field + 1) - start;
    const slot = (length * 31 + (buffer[start] as number) * 7 + (buffer[start + length - 1] as number)) % NAME_SLOTS;
    const known = this.#names[slot] as string;
    let same = known.length === length;
    for (let index = 0; same && index < length; index++) same = known.charCodeAt(index) === buffer[start + index];
    if (!same) this.#names[slot] = this.text(field);
    return this.#names[slot] as string;
  }
}
