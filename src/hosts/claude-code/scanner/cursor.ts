import { Field } from './findings';

// Steps through one line of JSON, 16 bytes at a time. The line ends in a line feed, which nothing here matches.

const QUOTE: u8 = 34;
const BACKSLASH: u8 = 92;

export const FIELDS: usize = memory.data(Field.Count * 4, 4);
export const BUFFER: usize = __heap_base;

export let at: usize = 0;
let end: usize = 0;

export function open(start: usize, until: usize): void {
  at = BUFFER + start;
  end = BUFFER + until;
}

export function moveTo(place: usize): void {
  at = place;
}

export function set(field: Field, value: i32): void {
  store<i32>(FIELDS + field * 4, value);
}

export function get(field: Field): i32 {
  return load<i32>(FIELDS + field * 4);
}

export function setText(field: Field, from: usize, until: usize): void {
  set(field, i32(from - BUFFER));
  set(field + 1, i32(until - BUFFER));
}

/** Moves past the text if it comes next. */
export function eat(text: string): bool {
  const length = usize(text.length);
  for (let done: usize = 0; done < length; done += 8) {
    const differing = i16x8.ne(v128.load8x8_u(at + done), v128.load(changetype<usize>(text) + done * 2));
    const bits = i16x8.bitmask(differing);
    if (bits !== 0) {
      if (done + usize(ctz(bits)) < length) return false;
      break;
    }
  }
  at += length;
  return true;
}

/** Whether two places hold the same `length` bytes, of which there are at least 16. */
export function same(place: usize, other: usize, length: usize): bool {
  for (let done: usize = 0; done < length; done += 16) {
    const offset = min(done, length - 16);
    if (v128.any_true(v128.xor(v128.load(place + offset), v128.load(other + offset)))) return false;
  }
  return true;
}

function bytesAre(place: usize, byte: u8): v128 {
  return i8x16.eq(v128.load(place), i8x16.splat(byte));
}

function isEscaped(place: usize): bool {
  let first = place;
  while (load<u8>(first - 1) === BACKSLASH) first--;
  return (place - first) % 2 === 1;
}

export function quoted(): bool {
  if (load<u8>(at) !== QUOTE) return false;
  for (let block = at + 1; block < end; block += 16) {
    const afterOneBackslash = v128.andnot(bytesAre(block - 1, BACKSLASH), bytesAre(block - 2, BACKSLASH));
    for (let quotes = i8x16.bitmask(v128.andnot(bytesAre(block, QUOTE), afterOneBackslash)); quotes; ) {
      const quote = block + usize(ctz(quotes));
      if (!isEscaped(quote)) {
        at = quote + 1;
        return quote < end;
      }
      quotes &= quotes - 1;
    }
  }
  return false;
}

/** A string of printable ASCII with no escape, such as an id. Its bytes are its text. */
export function word(field: Field): bool {
  if (load<u8>(at) !== QUOTE) return false;
  const from = at + 1;
  for (let block = from; ; block += 16) {
    const unprintable = i8x16.lt_s(v128.load(block), i8x16.splat(32));
    const stops = i8x16.bitmask(v128.or(unprintable, v128.or(bytesAre(block, QUOTE), bytesAre(block, BACKSLASH))));
    if (stops === 0) continue;
    const stop = block + usize(ctz(stops));
    setText(field, from, stop);
    at = stop + 1;
    return stop > from && load<u8>(stop) === QUOTE;
  }
}

/** A whole number of 1 to 9 digits, or else -1. */
export function digits(): i32 {
  const from = at;
  let number: i32 = 0;
  for (; u32(load<u8>(at)) - 48 < 10; at++) number = number * 10 + (load<u8>(at) - 48);
  return at > from && at - from <= 9 ? number : -1;
}

/** Moves to the comma or bracket that follows a value, from its start or from `depth` brackets inside it. */
export function value(depth: i32 = 0): bool {
  while (at < end) {
    const byte = load<u8>(at);
    if (byte === QUOTE) {
      if (!quoted()) return false;
      continue;
    }
    // With this bit set, square brackets are curly ones.
    const closes = (byte | 32) === 125;
    if (depth === 0 && (closes || byte === 44)) return true;
    depth += i32((byte | 32) === 123) - i32(closes);
    at++;
  }
  return false;
}

export function member(): bool {
  return quoted() && eat(':') && value();
}

/** A crash can leave half a record with the next one straight after it, whose first key then ends in `Uuid`. */
export function restIsOneRecord(): bool {
  for (let block = at; block < end; block += 16) {
    for (let marks = i8x16.bitmask(v128.and(bytesAre(block, 85), bytesAre(block + 4, QUOTE))); marks; ) {
      at = block + usize(ctz(marks));
      if (at < end && eat('Uuid":')) return false;
      marks &= marks - 1;
    }
  }
  return load<u8>(end - 1) === 125;
}
