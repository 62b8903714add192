import { fmt } from '../lib/money.js';

export const line = (cents) => `Order: ${fmt(cents)}`;
