import { fmt } from '../lib/money.js';

export const line = (cents) => `Checkout: ${fmt(cents)}`;
