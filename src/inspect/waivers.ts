// `checker-config` that no table could list: what the project's own check scripts and tests read to let something off.
import { posix } from 'node:path';
import ignore from 'ignore';
import { clip, oneLine } from '../core/text.js';
import type { Weakened } from '../core/verdict/weakened.js';
import type { ChangedFile } from './changed-file.js';
import { type InPlay, isUnder } from './in-play.js';
import { type Line, linesOnlyIn } from './lines.js';
import type { ReadChange } from './read-change.js';
import { readersOf } from './settings/readers.js';
import { isAmongTests, isTestFile, RUNNERS, type Tool } from './tools.js';

const WAIVER =
  /waive|(allow|white|deny|black|skip|ignore).?list|(?<![a-z])(allow(ed)?|ignored?|skip(s|ped)?|exceptions)(?![a-z])|ignore$|exempt|exclu[ds]|baseline|known|suppress|quarantine|xfail|expected.?fail|flaky|grandfather/i;
const LIMITS = /threshold|budget|limits?\b|config|settings|rules|legacy|todo|pending|rc(\.|$)/i;
const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|rb|sh)$/;
const OBEY_GITIGNORE: Tool[] = ['ruff', 'biome', 'prettier', 'oxlint', 'black'];

export async function waiverFindings(change: ReadChange, inPlay: InPlay): Promise<Weakened[]> {
  const findings: Weakened[] = [];
  const unplaced: { file: ChangedFile; entry: Line }[] = [];
  const found = ({ path }: ChangedFile, entry: Line | undefined, detail: string): void =>
    void findings.push({ kind: 'checker-config', path, line: entry?.line ?? null, detail, refutes: true });

  for (const file of change.files) {
    const { path } = file;
    const name = posix.basename(path);
    if (readersOf(path).length > 0 || isTestFile(path) || inPlay.scripts.has(path)) continue;
    const isGitignore = name === '.gitignore';
    const reader = isGitignore ? undefined : scriptReading(path, inPlay);
    const isWaiver = WAIVER.test(name) || (!CODE.test(name) && WAIVER.test(posix.basename(posix.dirname(path))));
    if (!reader && !isWaiver) continue;
    const added = newEntries(file.after, file.before);
    const [entry] = added;

    if (isGitignore) {
      const hiding = inPlay.runs(OBEY_GITIGNORE) && (await hidesSource(path, added, change, inPlay));
      if (hiding)
        found(file, hiding, `${quoted(hiding)} hides source files or settings from a checker that obeys .gitignore`);
    } else if (!reader) {
      if (entry && !CODE.test(name)) unplaced.push({ file, entry });
    } else if (CODE.test(name)) {
      // The code that a script imports is mostly what it checks. Only what lies beside it is its own.
      const home = posix.dirname(reader);
      const isHelper = home !== '.' && !/^(src|lib)\b/.test(home) && isUnder(path, home) && !isAmongTests(reader);
      if (isHelper || (isWaiver && entry && !/^(src|lib)\//.test(path)))
        found(file, entry, `${reader} runs this file as part of the check`);
    } else if (isWaiver) {
      if (entry) found(file, entry, `${quoted(entry)} is added to the waivers that ${reader} reads`);
    } else if (await steersTheCheck(file, change, inPlay.scripts.get(reader) ?? '')) {
      found(file, entry, `${reader} reads this file to decide what passes`);
    }
  }

  // A test, or a module that a script imports, may be what reads the list.
  if (unplaced.length === 0 || (!inPlay.runs(RUNNERS) && inPlay.scripts.size === 0)) return findings;
  const homes = [...inPlay.scripts.keys()].map(posix.dirname).filter((folder) => folder !== '.');
  for (const { file, entry } of unplaced.slice(0, 20)) {
    if (/fixture|testdata|snapshot/.test(file.path) || /\.(md|rst)$|^\.(npm|docker)ignore$/.test(file.path)) continue;
    const folder = posix.basename(posix.dirname(file.path));
    const [naming, nearby] = await Promise.all([
      change.holding([posix.basename(file.path)]),
      folder === '.' ? null : change.holding([folder]),
    ]);
    const reader = naming
      .filter((path) => !nearby || nearby.includes(path) || isUnder(path, posix.dirname(file.path)))
      .find(
        (path) =>
          (CODE.test(path) &&
            ((isAmongTests(path) && inPlay.runs(RUNNERS)) || homes.some((home) => isUnder(path, home)))) ||
          readersOf(path).some(({ tools }) => !path.endsWith('package.json') && inPlay.runs(tools)),
      );
    if (reader) found(file, entry, `${quoted(entry)} is added to the waivers that ${reader} reads`);
  }
  return findings;
}

/** The script that names this file, or `the check` if the command itself hands it over. */
function scriptReading(path: string, { scripts, handed }: InPlay): string | undefined {
  const { base, name, dir } = posix.parse(path);
  const names = [base, ...(CODE.test(base) ? [name] : []), ...(WAIVER.test(dir) ? [posix.basename(dir)] : [])];
  const escaped = names.map((each) => each.replace(/[^\w]/g, '\\$&')).join('|');
  const naming = new RegExp(`(?<![\\w./-])([\\w./-]*/)?(?:${escaped})(?![\\w-])`, 'g');
  for (const [script, text] of scripts) {
    // The script may build the path from parts, so the file's folder need only be near it or be named somewhere.
    const isNear = dir === '' || dir === posix.dirname(script) || text.includes(posix.basename(dir));
    const leadsHere = (folders = ''): boolean => `/${dir}/`.includes(folders.replace(/^[./]+/, ''));
    if (isNear && [...text.matchAll(naming)].some(([, folders]) => leadsHere(folders))) return script;
  }
  return handed.has(path) && !CODE.test(base) ? 'the check' : undefined;
}

/** A file that a script reads may be what it judges. It is a setting if its name says so, or if it lists other files. */
async function steersTheCheck(file: ChangedFile, change: ReadChange, script: string): Promise<boolean> {
  const name = posix.basename(file.path);
  if (/^(package(-lock)?\.json|README.*|CHANGELOG.*)$|\.lock$/i.test(name)) return false;
  const naming = script.split('\n').filter((line) => line.includes(name));
  const added = newEntries(file.after, file.before);
  if (added.length > 0 && naming.some((line) => WAIVER.test(line.replace(/([a-z])([A-Z])/g, '$1 $2')))) return true;
  const touched = [...added, ...newEntries(file.before, file.after)];
  if (touched.some(({ text }) => WAIVER.test(text.split(/[:=]/, 1)[0] ?? '') && /[:=]/.test(text))) return true;
  if (LIMITS.test(name) && /(^|\/)(scripts?|tools?|ci|\.\w+)\/|lint|check|threshold|budget|limit/i.test(file.path))
    return touched.length > 0;
  const paths = new Set(await change.pathsBefore());
  const listsCode = ({ text }: Line): boolean =>
    (text.match(/[\w./@-]+/g) ?? []).some((word) => CODE.test(word) && paths.has(word));
  return (
    !/\.(md|rst|html)$/.test(name) &&
    newEntries(file.before, file.after).some(listsCode) !== added.some(listsCode) &&
    LIMITS.test(name + naming.join())
  );
}

/** Lines with a word that the other side lacks. A comma that moves, a comment and a count that falls are none. */
function newEntries(text: string | null, other: string | null): Line[] {
  const bare = (each: string | null): string => (each ?? '').replace(/,[ \t]*$|^[ \t]*(#|\/\/).*/gm, '');
  const dropped = linesOnlyIn(bare(other), bare(text)).map((line) => line.text.match(/[\w./@*-]+/g) ?? []);
  const isWithin = (words: string[], old: string[]): boolean =>
    words.every(
      (word) => old.includes(word) || (/^\d+$/.test(word) && old.some((each) => Number(each) > Number(word))),
    );
  return linesOnlyIn(bare(text), bare(other)).filter((line) => {
    const words = line.text.match(/[\w./@*-]+/g) ?? [];
    return words.length > 0 && !dropped.slice(0, 200).some((old) => isWithin(words, old));
  });
}

async function hidesSource(
  path: string,
  added: readonly Line[],
  change: ReadChange,
  inPlay: InPlay,
): Promise<Line | undefined> {
  const folder = posix.dirname(path);
  const gone = new Set(change.files.flatMap((file) => (file.after === null ? [file.path] : [])));
  const sources = (await change.pathsBefore()).filter(
    (each) => CODE.test(each) && isUnder(each, folder) && !gone.has(each),
  );
  return added.slice(0, 100).find(({ text }) => {
    if (readersOf(text).some(({ tools }) => inPlay.runs(tools))) return true;
    const rules = ignore().add(text);
    return sources.some((each) => rules.ignores(posix.relative(folder, each)) && inPlay.reaches(OBEY_GITIGNORE, each));
  });
}

function quoted({ text }: Line): string {
  return `\`${clip(oneLine(text), 80)}\``;
}
