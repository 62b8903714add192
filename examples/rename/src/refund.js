import { fmt } from '../lib/money.js';

export const line = (cents) => `Refund: ${fmt(cents)}`;
