// Codex encrypts a spawn's message, and leaves its `task_name` readable. So that names a file which holds the block.
import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { join, parse } from 'node:path';
import { findBlocks, withoutBlocks } from '../../core/contract/block.js';
import { type Call, continueBlock } from '../../dispatch/subagent/call.js';
import type { Environment } from '../../system/home.js';
import { listFolder } from '../../system/list-folder.js';
import { readText } from '../../system/read-text.js';
import { readableBrief } from './ciphertext.js';

const CONTINUES = /^continue_(d[a-z0-9]{9})(?:_\w*)?$/;
const MOST_MEGABYTES = 1;

/**
 * Codex's sandbox lets its model write in the temporary folder, and nothing there shows in the project. A conversation
 * has a folder of its own, so that no file is taken for a later task of the same name.
 */
export function contractFolder(env: Environment, session: string): string {
  return join(env.TMPDIR || '/tmp', `waybill-${session.replace(/\W/g, '').slice(-8)}`);
}

/** On a shared machine, someone else may have made it. */
function isOwn(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === process.getuid?.();
}

/** Makes the folder, and gives the clause that teaches it. */
export function openContractFolder(folder: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return `write this to ${folder}/NAME.yaml, then spawn with task_name NAME (with no such argument, open the message with it)`;
}

export function removeContractFolder(folder: string): void {
  if (isOwn(folder)) rmSync(folder, { recursive: true, force: true });
}

/** Codex refuses a name that it has had before, so each turn of a dispatch has a number. */
export function nameToContinue(dispatchId: string, turn: number): string {
  return `continue_${dispatchId}_${turn}`;
}

/** What can be read of a spawn's brief: the block that its name stands for, and its message unless that is encrypted. */
export function briefOfSpawn(folder: string, name = '', message?: string): Pick<Call, 'prompt' | 'blockOnly'> {
  const readable = readableBrief(message);
  const continued = CONTINUES.exec(name || (readable?.trim() ?? ''))?.[1];
  const block = continued ? continueBlock(continued) : blockInFile(folder, name);
  if (continued && !name) return { prompt: continueBlock(continued) };
  if (!block) return { prompt: readable ?? null };
  return readable === undefined
    ? { prompt: block, blockOnly: true }
    : { prompt: `${block}\n\n${withoutBlocks(readable)}`.trimEnd() };
}

function blockInFile(folder: string, name: string): string | undefined {
  const file =
    isOwn(folder) && listFolder(folder).find((path) => parse(path).name === name && lstatSync(path).isFile());
  if (!file) return undefined;
  const text = readText(file, MOST_MEGABYTES).replaceAll('\r\n', '\n').trimEnd();
  if (findBlocks(text).length > 0) return text;
  const yaml = /^\s*```(?:ya?ml)?\n(.*)\n```$/s.exec(text)?.[1] ?? text;
  const longest = (yaml.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}waybill\n${yaml}\n${fence}`;
}
