import { fmt } from '../lib/money.js';

export const line = (cents) => `Balance: ${fmt(cents)}`;
