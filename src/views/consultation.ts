import { describeCost } from '../ask/cost.js';
import type { ConsultResult, Opinion } from '../consult/consult.js';
import { bullets, paragraphs, quoted } from './prose.js';

export function formatConsultation({ advisers, gaps }: ConsultResult): string {
  const heard = advisers.filter(({ status }) => status !== 'unavailable');
  return paragraphs(
    ...heard.map(formatOpinion),
    bullets('Gaps', gaps),
    heard.length > 0 ? 'This is advice. Nothing was checked, and no verdict has changed.' : '',
  );
}

function formatOpinion(opinion: Opinion): string {
  const { worker, model, answer, concerns, questions } = opinion;
  const list = (title: string, points: string[]): string =>
    points.length === 0 ? '' : `${title}\n${points.map((point) => `- ${point}`).join('\n')}`;
  const body = paragraphs(answer, list('Concerns', concerns), list('Questions nobody asked', questions));
  return `${worker} (${model ?? 'model unknown'}, cost ${describeCost(opinion)})\n${quoted(body)}`;
}
