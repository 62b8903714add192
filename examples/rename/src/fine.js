import { fmt } from '../lib/money.js';

export const line = (cents) => `Fine: ${fmt(cents)}`;
