import { fmt } from '../lib/money.js';

export const line = (cents) => `Dues: ${fmt(cents)}`;
