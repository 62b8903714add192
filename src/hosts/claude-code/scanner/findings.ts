// What the scanner tells its caller. This file alone is compiled both to WebAssembly and to JavaScript.

export enum Line {
  /** Only a full parse can tell. */
  Other,
  /** It holds no usage and no dispatch. */
  Idle,
  /** An attachment that lists a part of the base context. */
  Listing,
  /** Its first key is `type`, whose value is in `Name`. */
  Typed,
  /** A prompt that is no notification. */
  Prompt,
  /** The result of the call in `Call`. */
  ToolResult,
  /** A parent's copy of a response of the worker in `Name`. */
  Mirror,
  /** One block of a plain response. */
  Response,
  /** Another block of the last such response, with the same usage. Only the block's fields are set. */
  Repeat,
}

export enum Block {
  Thinking,
  Text,
  ToolUse,
}

/** Places in a list of 32-bit numbers. A text takes two: where it starts in the buffer, and where it ends. */
export enum Field {
  Sidechain,
  Block,
  Stopped,
  /** Since the epoch. */
  Day,
  /** In milliseconds. */
  TimeOfDay,
  Input,
  Output,
  CacheWrite,
  CacheWrite1h,
  CacheRead,
  /** The size of a prompt or a tool's result, or 0 for an image. */
  ResultBytes,
  /** The checksum of `Request`. */
  RequestSum,
  Model = 12,
  Message = 14,
  Request = 16,
  Call = 18,
  Name = 20,
  /** With its quotes and escapes. Empty unless it opens the tool's input. */
  Command = 22,
  Path = 24,
  Count = 26,
}

/** A text's checksum is that of all but its last character, times this, plus that character. */
export const CHECKSUM_FACTOR = 131;
