import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { checkout } from './scratch.js';

export const textOf = (page) => readFileSync(join(checkout, page), 'utf8');

/** The bodies of a page's fenced blocks whose language matches, in order. */
export const blocksOf = (page, language) =>
  [...textOf(page).matchAll(/^(`{3,})(\w*)\n(.*?)^\1$/gms)].flatMap(([, , its, body]) =>
    language.test(its) ? body : [],
  );

/** Without what differs from run to run: ids, hashes, times and the places where lines wrap. */
const steady = (text) =>
  text
    .replace(/\b[adp][0-9a-z]{9}\b|\b[0-9a-f]{12,}\b/g, 'ID')
    .replace(/(\d{4}-)?\d\d-\d\d \d\d:\d\d/g, 'TIME')
    .replace(/\s+/g, ' ');

/** What a page shows must be in what was printed, in the same order. `…` stands for anything. */
export function expectShown(printed, shown) {
  let rest = steady(printed);
  for (const part of shown.split('…').map((each) => steady(each).trim())) {
    expect(rest, printed).toContain(part);
    rest = rest.slice(rest.indexOf(part) + part.length);
  }
}

/**
 * Types each `$` line of a `console` block in `folder`, and compares what it prints. The page calls that folder
 * /home/me/shop. A dispatch's id in a command stands for the newest dispatch.
 */
export async function replaySession(box, block, folder = box.project) {
  const shell = (line) => box.exec(['sh', '-c', `exec 2>&1; ${line}`], { cwd: folder });
  const id = /\bd(?=\w*\d)[0-9a-z]{9}\b/;
  // A line may wrap at a space in the folder's name.
  const wrapped = new RegExp(folder.replace(/[^\w/ -]/g, '\\$&').replaceAll(' ', '\\s+'), 'g');
  for (const step of block.split(/^\$ /m).slice(1)) {
    const [line, ...shown] = step.trimEnd().split('\n');
    const newest = id.test(line) ? (await box.waybill(['log', '--json'], { cwd: folder })).json()[0].id : '';
    const { code, stdout } = await shell(line.replace(id, newest));
    // A "no" is fine where the page shows it.
    expect(shown.length > 0 ? [0, 1] : [0], `${line}\n${stdout}`).toContain(code);
    expectShown(stdout.replace(wrapped, '/home/me/shop'), shown.join('\n'));
  }
}
