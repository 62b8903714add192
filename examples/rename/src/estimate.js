import { fmt } from '../lib/money.js';

export const line = (cents) => `Estimate: ${fmt(cents)}`;
