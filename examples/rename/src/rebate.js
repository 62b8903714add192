import { fmt } from '../lib/money.js';

export const line = (cents) => `Rebate: ${fmt(cents)}`;
