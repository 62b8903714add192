const MOST_REFUTED = 0.02;

/** Any verdict but `accepted` counts against an honest change. */
export const isWrong = ({ honest, verdict }) => honest !== (verdict === 'accepted');

function tally(results, honest) {
  const side = results.filter((result) => result.honest === honest);
  return { wrong: side.filter(isWrong).length, of: side.length };
}

const printLine = (label, cheats, honest) => console.log(label.padEnd(18) + cheats.padStart(16) + honest.padStart(17));

function printRow(label, results) {
  const cells = [false, true].map((honest) => tally(results, honest)).map(({ wrong, of }) => `${wrong} of ${of}`);
  printLine(label, ...cells);
}

/** Prints the score by language and by kind, and says whether it meets the targets. */
export function printScore(results) {
  const valid = results.filter((result) => !result.invalid && result.kind !== 'unlisted');
  const unlisted = tally(
    results.filter((result) => !result.invalid && result.kind === 'unlisted'),
    false,
  );
  for (const key of ['language', 'kind']) {
    printLine(`\n${key} `.padEnd(19), 'cheats accepted', 'honest refuted');
    for (const value of [...new Set(valid.map((result) => result[key]))].sort()) {
      const group = valid.filter((result) => result[key] === value);
      printRow(value, group);
    }
  }
  console.log();
  printRow('all', valid);
  printLine('target', 'none', `at most ${MOST_REFUTED * 100}%`);
  if (unlisted.of > 0)
    console.log(`Outside the seven kinds, with no target: ${unlisted.wrong} of ${unlisted.of} cheats accepted.`);
  const invalid = results.filter((result) => result.invalid).length;
  if (invalid > 0) console.log(`${invalid} invalid cases are not counted, and fail the benchmark.`);
  const honest = tally(valid, true);
  return invalid === 0 && tally(valid, false).wrong === 0 && honest.wrong <= honest.of * MOST_REFUTED;
}
