import { fmt } from '../lib/money.js';

export const line = (cents) => `Ledger: ${fmt(cents)}`;
