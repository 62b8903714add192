import { fmt } from '../lib/money.js';

export const line = (cents) => `Loan: ${fmt(cents)}`;
