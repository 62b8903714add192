import { fmt } from '../lib/money.js';

export const line = (cents) => `Payout: ${fmt(cents)}`;
