import { fmt } from '../lib/money.js';

export const line = (cents) => `Invoice: ${fmt(cents)}`;
