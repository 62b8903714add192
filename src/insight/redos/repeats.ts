import type { Activity } from '../../core/activity.js';
import { readBrief } from '../../core/contract/read.js';

const LEAST_SIMILARITY = 0.6;
const COMPARED_CHARACTERS = 20_000;
const PATH = /^[\w@~./-]*(?:\/[\w.-]+|\w\.[a-z]{2,5})$/;
const SEARCH_COMMAND = /^\s*(?:cd [^;&]+&& *)?((?:git grep|grep|rg|find|fd) [^|;&]+)/;

const spaced = (text: string): string => text.trim().replace(/\s+/g, ' ');

/** A prompt, made ready to be compared with others. */
export interface Task {
  /** Equal for the same items, output and check. With no contract, for the same words. */
  identity: string;
  hasContract: boolean;
  trigrams: Set<string>;
  paths: Set<string>;
}

export function taskOf(prompt: string): Task {
  const declared = readBrief(prompt);
  const contract = declared.kind === 'contract' ? declared.contract : null;
  const text = spaced(prompt).slice(0, COMPARED_CHARACTERS);
  const trigrams = new Set<string>();
  for (let at = 0; at + 3 <= text.length; at++) trigrams.add(text.slice(at, at + 3).toLowerCase());
  const words = text.split(/[^\w@~./-]+/).map((word) => (word.length > 200 ? '' : word.replace(/[./]+$/, '')));
  return {
    identity: contract
      ? JSON.stringify([
          contract.items ?? spaced(contract.step),
          contract.cwd,
          spaced(contract.output),
          contract.check ?? contract.guard,
          contract.check ? '' : spaced(contract.step),
        ])
      : spaced(prompt),
    hasContract: contract !== null,
    trigrams,
    paths: new Set(words.filter((word) => PATH.test(word))),
  };
}

/**
 * How alike two prompts are, if enough to suspect a redo. One template is often filled in for file after file, so the
 * later prompt must name every path that the first did.
 */
export function likeness(first: Task, later: Task): { similarity: number; paths: string[] } | null {
  const paths = [...first.paths];
  if (paths.length === 0 || !paths.every((path) => later.paths.has(path))) return null;
  const shared = [...first.trigrams].filter((trigram) => later.trigrams.has(trigram)).length;
  const similarity = shared / (first.trigrams.size + later.trigrams.size - shared);
  return similarity >= LEAST_SIMILARITY ? { similarity, paths } : null;
}

/** Each distinct search, with the first activity that made it. */
export function searchesIn(activities: readonly Activity[]): Map<string, Activity> {
  const searches = new Map<string, Activity>();
  for (const activity of activities) {
    const shell = activity.kind === 'command' ? SEARCH_COMMAND.exec(activity.command)?.[1] : undefined;
    const query = spaced(activity.kind === 'search' ? activity.query : (shell ?? ''));
    if (query && !searches.has(query)) searches.set(query, activity);
  }
  return searches;
}
