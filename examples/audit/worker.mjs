// Stands in for both models. As the screen it never looks at list prices, which is a miss for the sample to find.
import { text } from 'node:stream/consumers';

const LIST_PRICE = { starter: 9, team: 24, business: 49 };

const expectedTotal = (row) => row.seats * row.unit_price * (1 - row.discount_pct / 100);
const addsUp = (row) => Math.abs(row.total - expectedTotal(row)) < 0.01;

function screen(row) {
  if (!addsUp(row)) return ['flag', 'odd total'];
  return row.discount_pct > 0 ? ['flag', 'has a discount'] : ['seen', ''];
}

function judge(row) {
  const listed = LIST_PRICE[row.plan];
  if (!addsUp(row)) return ['problem', `billed ${row.total}, where the lines give ${expectedTotal(row).toFixed(2)}`];
  if (Number(row.unit_price) !== listed)
    return ['problem', `${row.unit_price} a seat, where ${row.plan} lists at ${listed}`];
  if (Number(row.discount_pct) === 0 || row.note === 'annual prepay') return ['fine', 'it adds up at the list price'];
  return row.note
    ? ['unsure', `${row.discount_pct}% off, noted as "${row.note}"`]
    : ['problem', `${row.discount_pct}% off with no reason`];
}

const [column, answer] = process.env.WAYBILL_STAGE === 'screen' ? ['mark', screen] : ['ruling', judge];
console.log(`| item | ${column} | why |\n|---|---|---|`);
for (const [, , name, json] of (await text(process.stdin)).matchAll(/^<(item-\w+) name=(".*")>\n(.*)\n<\/\1>$/gm)) {
  console.log(`| ${[JSON.parse(name), ...answer(JSON.parse(json))].join(' | ')} |`);
}
console.log('END OF REPORT');
