import { clip, count, listSome, number, oneLine } from '../core/text.js';
import type { Excluded, Figure, FigureType, Gap, Outcome, Ranked } from './outcome.js';

/** The pick with its figures, and any tie. */
export function headline({ pick, tie, ranking: [first], rankedBy, candidates }: Outcome): string {
  if (candidates === null) return 'No pick: the list of candidates could not be read.';
  if (pick === null || !first) {
    if (candidates === 0) return 'No pick: there are no candidates.';
    return `No pick: ${candidates === 1 ? 'the one candidate is' : `all ${number(candidates)} candidates are`} excluded.`;
  }
  const figures = figuresOf(first, rankedBy);
  const line = `Pick: ${oneLine(pick)}${figures && ` (${figures})`}`;
  if (tie.length === 0) return line;
  return `${line}\n${count(tie.length, 'candidate')} tie for first, so input order decided: ${listSome(tie.map(oneLine), 20)}.`;
}

export function figuresOf({ figures }: Ranked, rankedBy: Outcome['rankedBy']): string {
  return rankedBy
    .map(({ id, type }) => {
      const figure = figures[id] ?? null;
      const text = formatFigure(figure, type);
      return type === 'duration' && figure !== null ? `${text} of ${id}` : `${id} ${text}`;
    })
    .join(', ');
}

export function formatFigure(figure: Figure, type: FigureType): string {
  if (figure === null) return 'unknown';
  if (typeof figure !== 'number') return clip(oneLine(String(figure)).replace(/(?<=T[\d:]{8})\.000Z$/, 'Z'), 60);
  if (type !== 'duration') return String(Number.isInteger(figure) ? figure : Number(figure.toPrecision(12)));
  const seconds = Math.floor(Math.abs(figure));
  const [days, hours, minutes] = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  const twoDigits = (value?: number): string => String(value).padStart(2, '0');
  const rest = seconds % 60 === 0 || days ? '' : ` ${twoDigits(seconds % 60)} s`;
  return `${figure < 0 ? '-' : ''}${days ? `${days} d ` : ''}${hours} h ${twoDigits(minutes)} m${rest}`;
}

export function reasonsOf({ rules, unknown }: Excluded): string {
  return rules.map((id) => (unknown.includes(id) ? `${id} (unknown)` : id)).join(', ');
}

export function describeGap({ kind, message, rules }: Gap): string {
  const leaves =
    kind !== 'rule' && kind !== 'cell' && rules.length > 0 ? ` Rules left uncovered: ${rules.join(', ')}.` : '';
  return oneLine(message + leaves);
}
