import { fmt } from '../lib/money.js';

export const line = (cents) => `Rent: ${fmt(cents)}`;
