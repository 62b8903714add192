import { fmt } from '../lib/money.js';

export const line = (cents) => `Account: ${fmt(cents)}`;
