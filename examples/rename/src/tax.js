import { fmt } from '../lib/money.js';

export const line = (cents) => `Tax: ${fmt(cents)}`;
