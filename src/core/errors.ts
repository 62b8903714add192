/** `bad-input` is the user's to fix (exit 2). `blocked` is something outside that stopped the work (exit 3). */
export type ErrorCode = 'bad-input' | 'blocked';

export interface Location {
  file: string;
  line?: number;
  column?: number;
}

export interface ErrorDetails {
  code?: ErrorCode;
  location?: Location;
  /** How to proceed. */
  hint?: string;
  cause?: unknown;
}

export class WaybillError extends Error {
  override readonly name = 'WaybillError';
  readonly code: ErrorCode;
  readonly location: Location | undefined;
  readonly hint: string | undefined;

  constructor(message: string, details: ErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.code = details.code ?? 'bad-input';
    this.location = details.location;
    this.hint = details.hint;
  }
}

/** By name, because the hook's bundles each hold their own copy of the class. */
export function isWaybillError(error: unknown): error is WaybillError {
  return error instanceof Error && error.name === 'WaybillError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** `file:line:column: message`, then the hint on a line of its own. */
export function describeError(error: unknown): string {
  if (!isWaybillError(error)) return messageOf(error);
  const { location, message, hint } = error;
  const place = location ? `${[location.file, location.line, location.column].filter(Boolean).join(':')}: ` : '';
  return `${place}${message}${hint ? `\n  ${hint}` : ''}`;
}
