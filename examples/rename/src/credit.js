import { fmt } from '../lib/money.js';

export const line = (cents) => `Credit: ${fmt(cents)}`;
