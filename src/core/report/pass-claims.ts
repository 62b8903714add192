// "The tests pass", from a worker with no contract. The log alone is too noisy to judge that by, so it only says which
// command Waybill should run itself.
import type { RanCommand } from '../worker.js';

type Subject = 'test' | 'lint' | 'build';

export interface PassClaim {
  subject: Subject;
  /** The command, where the worker names one. */
  named: string | null;
}

const GREEN = String.raw`(?:\s+(?:now|still|all|also|both|are|is|runs?|continues? to))*[\s:—–-]+(?:pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed)?|successful(?:ly)?|exits? 0)\b`;
/** Any other word before it, as in "the new tests", speaks of a part that Waybill can't pick out. */
const WHOLE = String.raw`(?:^|[,;:(]\s*|\b(?:and|but|that|so|verified|confirmed|now)\s+)(?:(?:all|the|of|existing|full|entire|whole|project's|\d[\d,/]*)\s+)*`;
const NOUNS: Record<Subject, string> = { test: 'tests|test suite', lint: 'lint|linter|linting', build: 'build' };
const ANY_NOUN = `(?:the )?(?:${Object.values(NOUNS).join('|')})`;
const JOINED = '(?:, and |, | and )';
const HEDGE =
  /\b(?:not|never|unable|cannot|should|would|will|might|may|if|once|when|until|except|before|previously|ensure|make sure)\b|n['’]t\b|\?|(?<!\b(?:no|0|zero) )\bfail/i;

/** What a command is about, by the words in it. */
const RUNS: Record<Subject, RegExp> = {
  test: /test|\b(?:jest|mocha|ava|rspec|tox|nox|spec|check|verify|ci)\b/,
  lint: /lint|\b(?:ruff|clippy|vet|biome|flake8|check|ci)\b/,
  build: /\b(?:build|tsc|compile|package|make|check|ci)\b/,
};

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
    const subject = command && (Object.keys(RUNS) as Subject[]).find((each) => RUNS[each].test(command));
    if (subject && /\s|^pytest$/.test(command)) claims.set(subject, { subject, named: command });
  }
  return [...claims.values()];
}

/** Whether any of these runs could be what the claim speaks of. */
export function isBorneOut({ subject }: PassClaim, sinceLastEdit: readonly RanCommand[]): boolean {
  const runs = sinceLastEdit.filter(({ command }) =>
    command
      .split(/&&|[;|\n]/)
      .some(
        (part) =>
          RUNS[subject].test(part) && !/^\s*(?:cat|ls|cd|grep|rg|sed|git|head|tail|echo|find|rm|mv|cp|wc)\b/.test(part),
      ),
  );
  return runs.length > 0 && runs.at(-1)?.failed !== true;
}

/** The commands that would settle a claim, best first. */
export function commandsFor({ subject, named }: PassClaim, edited: readonly string[]): string[] {
  if (named) return [named];
  return USUAL.filter(({ edits }) => edited.some((path) => edits.test(path))).flatMap(
    ({ commands }) => commands[subject],
  );
}
