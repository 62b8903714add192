// Chooses tune's levers on the earlier half of each project's conversations, and scores them on the later half.
// Usage: node bench/tune.mjs FOLDER... where each is a Claude Code config folder with one project's logs in projects/.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { loadSource } from './load-source.mjs';

const folders = process.argv.slice(2);
if (folders.length === 0) {
  console.error('Name one or more folders of logs: node bench/tune.mjs ~/.claude');
  process.exit(2);
}
const source = await loadSource(
  ...['tune/tune', 'tune/proposal', 'tune/replay', 'scope', 'import/import-history'].map((file) => `insight/${file}`),
  ...['ledger/ledger', 'ledger/prices/prices', 'setup/tune/situation'],
);

const percent = (share) => `${(share * 100).toFixed(1)}%`.replace('-0.0', '0.0');
const span = (gain, { tuning }) =>
  gain ? `${percent(gain.low / tuning.billUsd)} to ${percent(gain.high / tuning.billUsd)}` : 'unknown';
const row = (...cells) => `| ${cells.join(' | ')} |`;

/** The cost from sizes, times and output alone, with nothing taken from the log about which requests hit the cache. */
function blindUsd({ conversations, card }) {
  return conversations.reduce((usd, conversation) => {
    const steps = conversation.steps.map((step, index, all) => ({
      ...step,
      read:
        step.isAfresh || step.gap > (step.foundLong ? 3_600_000 : 300_000)
          ? 0
          : Math.min(all[index - 1].context, step.context),
    }));
    return usd + source.replay({ ...conversation, steps }, { ratesAt: card.asLogged }, source.LIKELY);
  }, 0);
}

/** The same change, but a rule is put to the later half's own dispatches. */
function carriedOver(proposal, later) {
  return proposal.host ? proposal : later.proposals.find(({ lever }) => lever === proposal.lever);
}

function calledAfterRemoval(ledger, { change }, cut) {
  const removed = change.settings?.['claude-code']?.removed ?? [];
  const called = ledger.all('SELECT DISTINCT value FROM threads, json_each(uses) WHERE startedAt >= ?', cut);
  const isCalled = ([kind, name]) =>
    called.some(({ value }) =>
      kind === 'mcp' ? value.startsWith(`mcp__${name}__`) : value === (kind === 'skill' ? `skill:${name}` : name),
    );
  return [...removed]
    .map((piece) => piece.split(' '))
    .filter(isCalled)
    .map(([, name]) => name);
}

const [fits, scores] = [[], []];
for (const folder of folders) {
  const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
  const env = { HOME: root, WAYBILL_HOME: join(root, 'state') };
  const ledger = new source.Ledger(env.WAYBILL_HOME);
  try {
    await source.importHistory(ledger, { env: { ...env, CLAUDE_CONFIG_DIR: resolve(folder) } });
    // The host's defaults, whatever settings lie beside the logs.
    const situation = await source.situationOf({ scope: 'user', root, env });
    const weigh = (bounds) =>
      source.weighLevers(ledger, source.loadPrices(ledger.home), { ...source.scopeOf({}), ...bounds }, situation);
    const whole = weigh({});
    const starts = whole.estimator.conversations
      .filter(({ side }) => side === 'controller')
      .map(({ startedAt }) => startedAt);
    const cut = starts[starts.length >> 1];
    const [earlier, later] = [weigh({ until: cut }), weigh({ since: cut })];

    const name = basename(resolve(folder));
    const { loggedUsd, modelledUsd } = whole.tuning.fit;
    const errors = [modelledUsd, blindUsd(whole.estimator)].map((usd) => usd / loggedUsd - 1);
    fits.push(row(name, starts.length, `$${loggedUsd.toFixed(0)}`, ...errors.map(percent)));
    if (Math.abs(errors[0]) > 0.05) process.exitCode = 1;

    const chosen = earlier.proposals.filter(({ recommended }) => recommended);
    for (const proposal of chosen) {
      const carried = carriedOver(proposal, later);
      const gain = carried.gain && source.gainTogether(later.estimator, [carried]);
      if (gain?.low < 0) process.exitCode = 1;
      scores.push(
        row(
          name,
          proposal.lever,
          span(proposal.gain, earlier),
          span(gain, later),
          calledAfterRemoval(ledger, proposal, cut).join(', '),
        ),
      );
    }
    const together = source.gainTogether(
      later.estimator,
      chosen.map((each) => carriedOver(each, later)),
    );
    scores.push(
      row(
        name,
        chosen.length > 0 ? 'together' : 'none',
        span(earlier.tuning.combined.usd, earlier),
        span(together, later),
        '',
      ),
    );
  } finally {
    ledger.close();
    rmSync(root, { recursive: true, force: true });
  }
}
console.log(
  [
    row('Project', 'Conversations', 'Logged', 'Error', 'Error, blind'),
    ...fits,
    '',
    row('Project', 'Recommended', 'Earlier half', 'Later half', 'Removed, then called'),
    ...scores,
  ].join('\n'),
);
