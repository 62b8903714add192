// A file's name is bytes, which need not be UTF-8. In a string, each byte that isn't stands as U+DC00 plus the byte.
import { isUtf8 } from 'node:buffer';

const STRAY_BYTE = /([\udc80-\udcff])/gu;

/** Decodes names with no loss: `bytesOf` gives the same bytes back. */
export function nameOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes
    .toString('latin1')
    .replace(/[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g, (run) => {
      const own = Buffer.from(run, 'latin1');
      return isUtf8(own) ? own.toString() : String.fromCharCode(...[...own].map((byte) => 0xdc00 + byte));
    });
}

/** What `node:fs` must be given for a path that came from git. */
export function bytesOf(name: string): Buffer {
  if (name.search(STRAY_BYTE) < 0) return Buffer.from(name);
  return Buffer.concat(
    name
      .split(STRAY_BYTE)
      .map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))),
  );
}

/** For people and models: `caf\xE9.txt`. A lone surrogate is no text, and APIs refuse one. */
export function shownName(name: string): string {
  return name.replace(STRAY_BYTE, (stray) => `\\x${(stray.charCodeAt(0) - 0xdc00).toString(16).toUpperCase()}`);
}
