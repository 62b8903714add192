import { messageOf, WaybillError } from '../core/errors.js';
import { shownName } from '../system/file-names.js';
import { codeOf } from './entry.js';

const REASONS: Record<string, string> = {
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EROFS: 'the disk is read-only',
};

/** Why a change was not made, with the tree as it was. The user's files are in its way unless it is `blocked`. */
export class Refusal extends Error {
  readonly blocked: boolean;

  constructor(message: string, blocked = false) {
    super(shownName(message));
    this.blocked = blocked;
  }
}

/** The one failure after which the tree is not as it was: a change is half made, and can't be rolled back yet. */
export class Unsettled extends WaybillError {
  constructor(message: string) {
    const hint = 'No file is lost. Remove the cause, and the next waybill command rolls it back.';
    super(message, { code: 'blocked', hint });
  }
}

export function refusalOf(error: unknown): Refusal {
  if (error instanceof Unsettled) throw error;
  return error instanceof Refusal ? error : new Refusal(messageOf(error), true);
}

export function writing<T>(what: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(`can't write ${what}: ${REASONS[codeOf(error)] ?? messageOf(error)}`, true);
  }
}
