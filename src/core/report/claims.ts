import type { ToolLog } from '../worker.js';

/** Programs whose first argument says what they do, so that `npm install` is no proof of `npm test`. */
const RUNNERS = /^(npm|pnpm|yarn|bun|npx|make|go|cargo|mvn|gradle|dotnet|git|uv|deno)$/;
const PROGRAMS = /^(node|python3?|pytest|tsc|eslint|biome|ruff|mypy|jest|vitest|rspec|sh|bash|\.\/\S+)$/;
/** A host's own search and read tools do these jobs, and workers name them by the shell's word. */
const READERS = /^(grep|rg|cat|ls|find|head|tail|test|\[)$/;

/** The commands in a `verified` cell that the worker's own log contradicts, each as a sentence. */
export function falseClaims(verified: string, toolLog: ToolLog): string[] {
  const spans = [...verified.matchAll(/`([^`]+)`([^`]*)/g)].map(([, command = '', outcome = '']) => ({
    command,
    outcome,
  }));
  const [, bare = '', outcome = ''] =
    /^(.*?)((?:[\s,:(→-]+(?:exit|pass|ok\b|green|fail).*)?)$/i.exec(verified.slice(0, 300)) ?? [];
  // Outside code marks, a longer phrase with no outcome is prose: "make sure that it builds".
  const unmarked = outcome || wordsIn(bare).length <= 3 ? [{ command: bare, outcome }] : [];
  return (spans.length > 0 ? spans : unmarked).flatMap(({ command, outcome }) => {
    const words = wordsIn(command.replace(/^\s*[!$]\s+/, ''));
    const [program = ''] = words;
    const isCommand = RUNNERS.test(program) || PROGRAMS.test(program) || /^\W*exit/i.test(outcome);
    if (!isCommand || /\b(not|skipped|never|would|should)\b|n't/i.test(outcome)) return [];
    if (READERS.test(program) && toolLog.toolCalls > 0) return [];

    const needed = RUNNERS.test(program)
      ? words.filter((word) => word !== 'run' && !word.startsWith('-')).slice(program === 'npx' ? 1 : 0, 2)
      : [program];
    const runs = toolLog.commands.filter((ran) =>
      needed.every((word) => wordsIn(ran.command).some((each) => each === word || each.endsWith(`/${word}`))),
    );
    if (runs.length === 0) return [`\`${command}\` is listed as verified, and the worker's log holds no such command`];
    // A line's exit status is that of its last command, so only a line that ends with the claim can speak against it.
    const last = runs.at(-1);
    const speaksOfIt = last && wordsIn(last.command).join(' ').endsWith(words.join(' '));
    const admitted = /fail|error|exit(ed| code| status)?\W*[1-9]/i.test(outcome);
    return last?.failed && speaksOfIt && !admitted
      ? [`\`${command}\` is listed as verified, and it failed the last time it ran`]
      : [];
  });
}

function wordsIn(command: string): string[] {
  return command
    .replaceAll('2>&1', '')
    .split(/[\s;&|()"']+/)
    .filter(Boolean);
}
