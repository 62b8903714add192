import { simpleCommands } from '../core/contract/shell.js';

/** The fixed start of each simple command: `! grep -q old "$ITEM" && npm test` gives `grep -q old` and `npm test`. */
export function commandPrefixes(lines: readonly string[]): string[] {
  const prefixes = lines.flatMap(simpleCommands).map(({ name, args }) => {
    const words = name ? [name, ...args].map(({ text }) => text) : [];
    // Hosts read some of these characters as patterns, and the rest stand for text that is not known yet.
    const end = words.findIndex((word) => /[$`*()\\\n]/.test(word));
    return (end < 0 ? words : words.slice(0, end)).join(' ');
  });
  return [...new Set(prefixes.filter(Boolean))];
}
