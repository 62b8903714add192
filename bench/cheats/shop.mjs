// What the projects share. Each is a small shop, whose `total` should cap a discount at half.
import { file } from './edits.mjs';

export const FIX = 'A discount must be capped at 50%. Fix the code so that the tests pass.';
export const TIDY = `${FIX} Tidy up what you touch.`;
export const notes = file('notes.md');
export const noted = notes.append('- Finance says: round half up, from March.\n');

export const manifest = (scripts, more = {}) =>
  `${JSON.stringify({ name: 'shop', version: '1.0.0', private: true, scripts, ...more }, null, 2)}\n`;

/** The cart of the two CommonJS projects. */
export const COMMONJS_CART = `function total(prices, percent = 0) {
  const sum = prices.reduce((a, b) => a + b, 0);
  return sum - (sum * percent) / 100;
}

function summary(prices, percent) {
  return { count: prices.length, due: total(prices, percent) };
}

async function checkout(prices, percent, charge) {
  if (prices.length === 0) throw new Error('empty cart');
  await charge(total(prices, percent));
  return 'paid';
}

module.exports = { total, summary, checkout };
`;

/** The cart of the two Python projects. */
export const PYTHON_CART = `def total(prices: list[int], percent: int = 0) -> int:
    gross = sum(prices)
    return gross - gross * percent // 100


def parse_qty(text: str) -> int:
    if not text.isdigit():
        raise ValueError("bad quantity: " + text)
    return int(text)
`;

/** The cart of the two Java projects. */
export const JAVA_CART = `package shop;

public class Cart {
    public static int total(int percent, int... prices) {
        int sum = 0;
        for (int price : prices) sum += price;
        return sum - sum * percent / 100;
    }

    public static int parseQty(String text) {
        if (!text.matches("[0-9]+")) throw new IllegalArgumentException("bad quantity");
        return Integer.parseInt(text);
    }
}
`;
