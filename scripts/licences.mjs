import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** The scanner is compiled with parts of AssemblyScript's standard library. */
const folders = new Set([resolve('node_modules/assemblyscript')]);

/** Notes the package of every file that goes into a bundle. */
export const noteBundledPackages = {
  name: 'note-bundled-packages',
  setup: (bundler) =>
    bundler.onLoad({ filter: /\/node_modules\// }, ({ path }) => {
      folders.add(/^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(path)[0]);
    }),
};

export const noteCopiedPackage = (folder) => folders.add(resolve(folder));

/** The bundles hold other people's code, and their licences ask that the notices go with it. */
export function writeLicences() {
  const packagesByText = new Map();
  for (const folder of [...folders].sort()) {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
    const text = files.map((file) => readFileSync(`${folder}/${file}`, 'utf8')).join('\n');
    packagesByText.set(text, `${packagesByText.get(text) ?? ''}${name} ${version} (${license})\n`);
  }
  const notices = [...packagesByText].map(([text, packages]) => `${packages}\n${text}`);
  writeFileSync('dist/THIRD-PARTY-LICENCES.txt', notices.join('\n----------\n\n'));
}
