import { fmt } from '../lib/money.js';

export const line = (cents) => `Fee: ${fmt(cents)}`;
