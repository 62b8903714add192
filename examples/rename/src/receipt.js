import { fmt } from '../lib/money.js';

export const line = (cents) => `Receipt: ${fmt(cents)}`;
