import { number } from '../core/text.js';
import type { Tokens } from '../core/usage.js';
import type { Dispatch } from '../dispatch/describe.js';

export function shortModel(model: string): string {
  return model.replace(/^claude-|-\d{8}$/g, '');
}

export function localTime(iso: string): string {
  return new Date(Date.parse(iso) - new Date(iso).getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16)
    .replace('T', ' ');
}

export function verdictWord({ verdict, next, resolved }: Dispatch): string {
  return next === 'person' ? 'waiting' : resolved ? 'resolved' : (verdict ?? 'not judged');
}

export function tokenLine({ input, output, cacheRead, cacheWrite5m, cacheWrite1h }: Tokens): string {
  return `${number(input)} in, ${number(output)} out, ${number(cacheRead)} cache read, ${number(cacheWrite5m + cacheWrite1h)} cache write`;
}
