import { type Citation, readCitations } from '../core/report/citations.js';
import { clip, count, oneLine } from '../core/text.js';
import type { Citations } from '../core/verdict/evidence.js';
import type { ToolLog } from '../core/worker.js';
import { inventedLine } from './cited/quotes.js';
import { Shown } from './cited/shown.js';
import { type CitedFile, Tree } from './cited/tree.js';

const MAX_CITATIONS = 500;

type Examined = { wrong: string | null } | 'unknown';

/**
 * Names the citations of an answer that are neither in the tree nor in anything that the worker was shown.
 * One that can't be told either way is not counted: a false alarm costs more than a miss.
 */
export function checkCitations(
  answer: string,
  where: { root: string; cwd: string; toolLog: ToolLog | null },
): Citations {
  const result: Citations = { checked: 0, wrong: [] };
  const citations = readCitations(answer).slice(0, MAX_CITATIONS);
  if (citations.length === 0) return result;
  const tree = new Tree(where.root, where.cwd);
  const shown = new Shown(where.toolLog);
  const look = (citation: Citation): Examined => {
    const exact = tree.at(citation.path);
    const finding = examine(citation, exact, shown);
    const unplaced = exact?.length === 0 && !shown.hasPlace(citation.path, citation.line);
    // The search of the whole tree is for the few that neither their exact path nor the log bears out.
    return isWrong(finding) || unplaced ? examine(citation, tree.like(citation.path), shown) : finding;
  };
  for (const citation of citations) {
    const { path, line } = citation;
    const finding = look(citation);
    if (finding === 'unknown' || (!where.toolLog && tree.isOutside(path))) continue;
    if (finding.wrong && otherReadings(citation).some((other) => !isWrong(look({ ...citation, path: other }))))
      continue;
    result.checked++;
    if (finding.wrong) result.wrong.push(`\`${path}:${line}\` ${finding.wrong}`);
  }
  return result;
}

const isWrong = (finding: Examined): boolean => finding !== 'unknown' && finding.wrong !== null;

/** Other files that it may mean: one named earlier, or `store/read.go` for `store.read.go`. */
function otherReadings({ path, orOf }: Citation): string[] {
  const asModule = path.replace(/(?<=\w)\.(?=[\w.]+\.\w+$)/g, '/');
  return asModule === path ? orOf : [asModule, ...orOf];
}

function examine({ path, line, quote }: Citation, files: CitedFile[] | null, shown: Shown): Examined {
  if (!files) return 'unknown';
  if (files.length === 0) {
    if (!shown.hasFile(path)) return { wrong: 'names a file that is not in the project' };
    if (!shown.hasPlace(path, line) && !shown.mayHaveLine(path, line)) {
      return { wrong: 'is not in the project, and the worker was shown no such line' };
    }
  } else {
    const lines = Math.max(...files.map((file) => file.lines));
    // The line after the last is where something would be appended.
    if (line > lines + 1 && !shown.hasPlace(path, line) && !shown.hadLine(path, line, files)) {
      return { wrong: `is past the end of the file, which has ${count(lines, 'line')}` };
    }
  }
  const invented = inventedLine(quote, [...files.map(({ text }) => text), ...shown.texts]);
  return { wrong: invented && `quotes code that is not there: \`${clip(oneLine(invented), 80)}\`` };
}
