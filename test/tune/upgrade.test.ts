import { expect, it } from 'vitest';
import { Ledger } from '../../src/ledger/ledger.js';
import { MIGRATIONS } from '../../src/ledger/schema/migrations.js';
import { DAY_MS } from '../../src/ledger/tariffs.js';
import { OPUS, START } from '../support/claude-logs.js';
import { scratch } from '../support/scratch.js';

it("shows a 0.1.0 ledger's conversation whose log is gone as not explained, and still replays it", async () => {
  const box = scratch();
  const old = new Ledger(box.state, MIGRATIONS.slice(0, 1));
  old.exec(`INSERT INTO tariffs VALUES (1, '${OPUS}', ${Math.floor(START / DAY_MS)}, 0, 0, 0);
    INSERT INTO threads (id, host, session, agentId, kind, startedAt) VALUES (1, 'claude-code', 's1', '', 'main', ${START})`);
  for (const at of [0, 1, 2].map((turn) => START + turn * 900_000)) {
    old.exec(`INSERT INTO responses VALUES ('m${at}', '', 0, 1, jsonb('[null, ${at}, 1, 80000, 0, 0, 0, 80000, 0, 0, 0]'));
      INSERT INTO spend (dispatchId, attemptId, threadId, at, tariffId, requests, turns, context, cacheWrite5m)
      VALUES ('', 0, 1, ${at}, 1, 1, 1, 80000, 80000)`);
  }
  old.close();

  const usd = expect.closeTo(1.5);
  const { bill } = (await box.waybill(['report', '--json'])).json();
  expect(bill.parts[0]).toEqual({ cause: 'not-explained', usd, share: 1 });
  expect((await box.waybill(['tune', 'cache', '--json'])).json()).toMatchObject({
    fit: { loggedUsd: usd, modelledUsd: usd },
    levers: [{ id: 'cache', recommended: true }],
  });
});
