import { Decompress } from 'fzstd';
import type { ReadBytes } from './lines.js';

/** Small, because a log packs very well, and all that one piece unpacks to is held at once. */
const PIECE_BYTES = 4096;

/** Reads what a Zstandard stream holds. A damaged one ends where the damage starts, and `onDamage` is told. */
export function unpacked(read: ReadBytes, onDamage: () => void): ReadBytes {
  const ready: Uint8Array[] = [];
  const stream = new Decompress((bytes) => {
    if (bytes.length > 0) ready.push(bytes);
  });
  let ended = false;
  return (buffer, offset, length) => {
    while (ready.length === 0 && !ended) {
      const piece = Buffer.alloc(PIECE_BYTES);
      const size = read(piece, 0, PIECE_BYTES);
      ended = size === 0;
      try {
        stream.push(piece.subarray(0, size), ended);
      } catch {
        ended = true;
        onDamage();
      }
    }
    const next = ready.shift();
    if (!next) return 0;
    if (next.length > length) ready.unshift(next.subarray(length));
    buffer.set(next.subarray(0, length), offset);
    return Math.min(next.length, length);
  };
}
