import { fmt } from '../lib/money.js';

export const line = (cents) => `Donation: ${fmt(cents)}`;
