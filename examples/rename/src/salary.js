import { fmt } from '../lib/money.js';

export const line = (cents) => `Salary: ${fmt(cents)}`;
