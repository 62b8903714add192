import { fmt } from '../lib/money.js';

export const line = (cents) => `Tip: ${fmt(cents)}`;
