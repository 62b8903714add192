import { readFileSync, statSync } from 'node:fs';
import { messageOf, WaybillError } from '../core/errors.js';

const REASONS: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

/** A user's UTF-8 file, without its byte-order mark. */
export function readText(file: string, maxMegabytes = 10): string {
  try {
    if (statSync(file).size > maxMegabytes * 1e6) throw new Error(`it is over the limit of ${maxMegabytes} MB`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
      throw new WaybillError('the file is not UTF-8 text', {
        location: { file },
        hint: 'Save it as UTF-8. In Excel that is "CSV UTF-8".',
      });
    }
    throw new WaybillError(`can't read the file: ${REASONS[code] ?? messageOf(error)}`, {
      location: { file },
      cause: error,
    });
  }
}

/** For files that Waybill or a host writes, where absence is ordinary. */
export function readIfPresent(file: string): string | null {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return null;
    throw error;
  }
}
