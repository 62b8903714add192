import { fmt } from '../lib/money.js';

export const line = (cents) => `Basket: ${fmt(cents)}`;
