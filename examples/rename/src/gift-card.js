import { fmt } from '../lib/money.js';

export const line = (cents) => `Gift card: ${fmt(cents)}`;
