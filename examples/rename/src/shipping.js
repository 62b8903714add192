import { fmt } from '../lib/money.js';

export const line = (cents) => `Shipping: ${fmt(cents)}`;
