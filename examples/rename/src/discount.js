import { fmt } from '../lib/money.js';

export const line = (cents) => `Discount: ${fmt(cents)}`;
