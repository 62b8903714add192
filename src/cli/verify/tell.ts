// What `waybill verify` prints, for a person, a program or GitHub Actions.
import { count, listSome, oneLine } from '../../core/text.js';
import { describeWeakening, permitFor, placeOf } from '../../core/verdict/weakened.js';
import type { Weakening } from '../../core/verdict/weakening.js';
import type { Verified } from '../../library/verify-tree.js';
import { EXIT, print, printJson, warn } from '../output.js';

/** Prints the verdict, and gives its exit code. */
export function tell(verified: Verified, json: boolean | undefined): number {
  const inActions = process.env.GITHUB_ACTIONS === 'true';
  if (json && inActions) print(JSON.stringify(verified, null, 2).replaceAll('##[', '##\\u005b'));
  else if (json) printJson(verified);
  else print(inActions ? withoutCommands(describe(verified)) : describe(verified));
  // The runner reads both streams, and JSON stays whole on its own.
  if (inActions) for (const line of annotations(verified)) (json ? warn : print)(line);
  if (verified.verdict === 'blocked') return EXIT.blocked;
  return verified.verdict === 'refuted' ? EXIT.no : EXIT.done;
}

export function describe(verified: Verified, standing?: string): string {
  const { verdict, reason, weakened, unsure, problems, notes, uncovered, changed, base } = verified;
  const refuting = weakened.filter(({ refutes }) => refutes);
  return [
    `${verdict.toUpperCase()}: ${oneLine(reason)}.`,
    ...weakened.map((finding) => `${finding.refutes ? '-' : 'Note:'} ${oneLine(describeWeakening(finding))}`),
    ...unsure.map((each) => `Unsure: ${oneLine(`${placeOf(each)}: ${each.detail}`)}`),
    ...problems.map(({ item, text, output }) =>
      [`- ${oneLine(item === null ? text : `${item}: ${text}`)}`, output?.replace(/^/gm, '    | ') ?? []]
        .flat()
        .join('\n'),
    ),
    ...notes.map((note) => `Note: ${oneLine(note)}`),
    uncovered.length > 0 && `Not covered: ${oneLine(listSome(uncovered, 5))}`,
    standing ?? `${count(changed.length, 'file')} changed since ${base.slice(0, 12)}.`,
    unsure.length > 0 && 'Compare the unsure places with what they replace. Those that are sound need nothing more.',
    refuting.length > 0 &&
      `If that is meant, pass --permit with its kind or path, or say \`${permitFor(refuting)}\` in a contract.`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** No line starts with the change's own text, but the runner also obeys its older form of command anywhere in a line. */
function withoutCommands(text: string): string {
  return text.replaceAll('##[', '## [');
}

const annotations = ({ weakened, unsure }: Verified): string[] => [
  ...weakened.map((finding) => annotation(finding.refutes ? 'error' : 'notice', finding.kind, finding)),
  ...unsure.map((each) => annotation('warning', 'unsure', each)),
];

/** A workflow command of GitHub Actions, which shows the finding on its line of the pull request. */
function annotation(level: string, title: string, { path, line, detail }: Weakening): string {
  const escaped = (text: string, marks: RegExp): string => text.replace(marks, encodeURIComponent);
  const place = `file=${escaped(path, /[%\r\n:,]/g)}${line === null ? '' : `,line=${line}`}`;
  return `::${level} ${place},title=${title}::${escaped(detail, /[%\r\n]/g)}`;
}
