import { fmt } from '../lib/money.js';

export const line = (cents) => `Deposit: ${fmt(cents)}`;
