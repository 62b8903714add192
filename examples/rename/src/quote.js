import { fmt } from '../lib/money.js';

export const line = (cents) => `Quote: ${fmt(cents)}`;
