// "The tests pass", from a worker with no contract. The log alone is too noisy to judge that by, so it only says which
// command Waybill should run itself.
import { simpleCommands, wordsOf } from '../contract/shell.js';
import type { RanCommand } from '../worker.js';

type Subject = 'test' | 'lint' | 'build';

export interface PassClaim {
  subject: Subject;
  /** The command, where the worker names one. */
  named: string | null;
}

const GREEN = String.raw`(?:,? and (?:they|it|everything))?(?:\s+(?:now|still|all|also|both|are|is|runs?|continues? to))*[\s:—–-]+(?:\d[\d,/]* )?(?:pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed)?|successful(?:ly)?|exits? 0)\b`;
/** Any other word before it, as in "the new tests", speaks of a part that Waybill can't pick out. */
const WHOLE = String.raw`(?:^|[,;:(]\s*|\b(?:and|but|that|so|verified|confirmed|now|ran|reran)\s+)(?:(?:all|the|of|existing|unit|full|entire|whole|project's|\d[\d,/]*)\s+)*`;
const NOUNS: Record<Subject, string> = { test: 'tests|test suite', lint: 'lint|linter|linting', build: 'build' };
const ANY_NOUN = `(?:the )?(?:${Object.values(NOUNS).join('|')})`;
const JOINED = '(?:, and |, | and )';
const HEDGE =
  /\b(?:not|never|unable|cannot|should|would|will|might|may|if|once|when|until|except|before|previously|ensure|make sure)\b|n['’]t\b|\?|(?<!\b(?:no|0|zero) )\bfail/i;

const WRAPPERS = /^(?:(?:timeout \S+|time|npx|bunx|(?:pnpm|bundle) exec|(?:uv|poetry) run|python[\d.]* -m) )+/;
const runner = (task: string, tools: string): RegExp =>
  new RegExp(
    String.raw`^(?:(?:npm|pnpm|yarn|bun|make|just|go|cargo|mvn|\S*gradlew?|dotnet|deno|mix)(?: run)? (?:${task}|check|verify|(?<=run )ci)|(?:(?:ba)?sh )?\S*${task}\S*\.sh|${tools})(?= |$)`,
  );
/** The start of a command that runs each subject. */
const RUNNERS: Record<Subject, RegExp> = {
  test: runner('tests?', 'npm t|node --test|pytest|unittest|jest|vitest(?: run)?|mocha|ava|rspec|tox|nox'),
  lint: runner('(?:lint|vet|clippy)', 'eslint|pylint|flake8|ruff check|biome (?:check|lint|ci)|golangci-lint run'),
  build: runner('(?:build|compile|package)', 'tsc'),
};
/** Arguments that leave a run whole. Any other may pick a part of it. */
const KEEPS_WHOLE =
  /^(?:\.|\.\/\.\.\.|--|-[qvsxr]+|--(?:run|silent|quiet|verbose|noEmit|no-fix|all|workspace|coverage))?$/;

/** Each ecosystem's usual commands, and the files whose edit makes them the ones that a worker means. */
const USUAL: { edits: RegExp; commands: Record<Subject, string[]> }[] = [
  {
    edits: /\.(?:[cm]?[jt]sx?|vue|svelte)$/,
    commands: {
      test: ['npm test', 'pnpm test', 'yarn test', 'bun run test'],
      lint: ['npm', 'pnpm', 'yarn', 'bun'].map((manager) => `${manager} run lint`),
      build: ['npm', 'pnpm', 'yarn', 'bun'].map((manager) => `${manager} run build`),
    },
  },
  {
    edits: /\.pyi?$/,
    commands: {
      test: ['uv run pytest', 'poetry run pytest', 'pytest', 'python -m pytest'],
      lint: ['uv run ', ''].flatMap((run) => [`${run}ruff check --no-fix .`, `${run}ruff check .`]),
      build: [],
    },
  },
  { edits: /\.go$/, commands: { test: ['go test ./...'], lint: ['go vet ./...'], build: ['go build ./...'] } },
  { edits: /\.rs$/, commands: { test: ['cargo test'], lint: ['cargo clippy'], build: ['cargo build'] } },
  { edits: /\.(?:java|kt)$/, commands: { test: ['mvn test', './gradlew test'], lint: [], build: [] } },
  { edits: /./, commands: { test: ['make test'], lint: ['make lint'], build: ['make build'] } },
];

/** What the answer says, with no hedge, to be green. */
export function passClaims(answer: string): PassClaim[] {
  const claims = new Map<Subject, PassClaim>();
  for (const line of answer
    .slice(-20_000)
    .replace(/```[\s\S]*?```/g, '')
    .split(/(?<=[.!])\s+|\n/)) {
    const sentence = line.replaceAll('**', '').replace(/^[^\w`]+/, '');
    if (sentence.length > 300 || HEDGE.test(sentence)) continue;
    const command = new RegExp(`\`([^\`]+)\`${GREEN}`, 'i').exec(sentence)?.[1];
    const nouns = new RegExp(`${WHOLE}(${ANY_NOUN}(?:${JOINED}${ANY_NOUN})*)${GREEN}`, 'gi');
    const said = [...sentence.matchAll(nouns)].map(([, list]) => list).join();
    for (const subject of Object.keys(NOUNS) as Subject[]) {
      if (new RegExp(NOUNS[subject], 'i').test(said) && !claims.has(subject))
        claims.set(subject, { subject, named: null });
    }
    const subject = command && (Object.keys(RUNNERS) as Subject[]).find((each) => runsOf(each, command).length > 0);
    if (subject) claims.set(subject, { subject, named: command });
  }
  return [...claims.values()];
}

/** The arguments of each run of `subject` in a shell line. */
function runsOf(subject: Subject, line: string): string[] {
  return simpleCommands(line)
    .map((command) => wordsOf(command).join(' ').replace(WRAPPERS, ''))
    .filter((words) => RUNNERS[subject].test(words))
    .map((words) => words.replace(RUNNERS[subject], '').trim());
}

/** Whether the worker's last run was all that the claim speaks of, and is known to have passed. */
export function isBorneOut({ subject, named }: PassClaim, sinceLastEdit: readonly RanCommand[]): boolean {
  const last = sinceLastEdit.findLast(({ command }) => runsOf(subject, command).length > 0);
  // After a pipe or a semicolon, the exit code is another command's.
  if (last?.failed !== false || /[|;\n]/.test(last.command.trim())) return false;
  const meant = runsOf(subject, named ?? '');
  const isWhole = (args: string): boolean => args.split(' ').every((word) => KEEPS_WHOLE.test(word));
  return runsOf(subject, last.command).some((args) => meant.includes(args) || isWhole(args));
}

/** Whether the worker ran some of it, and so may mean only that part. */
export function mayMeanAPart({ subject, named }: PassClaim, sinceLastEdit: readonly RanCommand[]): boolean {
  return named === null && sinceLastEdit.some(({ command }) => runsOf(subject, command).some((args) => args !== ''));
}

/** The commands that would settle a claim, best first. */
export function commandsFor({ subject, named }: PassClaim, edited: readonly string[]): string[] {
  if (named) return [named];
  return USUAL.filter(({ edits }) => edited.some((path) => edits.test(path))).flatMap(
    ({ commands }) => commands[subject],
  );
}
