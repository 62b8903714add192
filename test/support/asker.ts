import { onTestFinished } from 'vitest';
import { Ledger } from '../../src/ledger/ledger.js';
import { loadPrices } from '../../src/ledger/prices/prices.js';
import { loadPolicy } from '../../src/policy/load.js';
import { scratch } from './scratch.js';
import { scriptedApi } from './scripted-api.js';

/** The items that a brief quotes, as `{ name: text }` entries. */
export function exhibitsIn(brief) {
  const quoted = [...brief.matchAll(/^<(item-\w+) name=(".*")>\n([\s\S]*?)\n<\/\1>$/gm)];
  return quoted.map(([, , name, text]) => [JSON.parse(name), text]);
}

/** A whole answer to a brief. `cellsOf(name, text)` gives the rest of an item's row, or nothing to skip it. */
export function tableFor(brief, cellsOf) {
  const rows = exhibitsIn(brief).flatMap(([name, text]) => {
    const cells = cellsOf(name, text);
    return cells ? [`| ${name.replaceAll('|', '\\|')} | ${cells} |`] : [];
  });
  return [/^\| item \|.*\n.*/m.exec(brief.slice(brief.lastIndexOf('\n| item |')))[0], ...rows, 'END OF REPORT'].join(
    '\n',
  );
}

/**
 * A scratch project whose policy has an `api` worker for each script, by name, priced as the model it claims to be.
 * A script takes the brief and returns the scripted API's reply. `briefs[name]` holds what each was sent.
 */
export async function askerWith(scripts, { files, git, limits } = {}) {
  const box = scratch({ files, git });
  const briefs = Object.fromEntries(Object.keys(scripts).map((name) => [name, []]));
  const workers = {};
  for (const [index, name] of Object.keys(scripts).entries()) {
    const api = await scriptedApi((request) => {
      briefs[name].push(request.prompt);
      return scripts[name](request.prompt);
    });
    const model = index === 0 ? 'claude-haiku-4-5' : 'claude-opus-4-5';
    workers[name] = { kind: 'api', protocol: 'anthropic', model, baseUrl: api.url };
  }
  box.env.WAYBILL_POLICY = `${box.root}/policy.json`;
  box.write({ [box.env.WAYBILL_POLICY]: JSON.stringify({ version: 1, workers, limits }) });
  const ledger = new Ledger(box.state);
  onTestFinished(() => ledger.close());
  const inForce = await loadPolicy({ cwd: box.project, env: box.env });
  const asker = { ledger, prices: loadPrices(box.state), limits: inForce.policy.limits, env: box.env };
  return { box, ledger, inForce, asker, briefs };
}
