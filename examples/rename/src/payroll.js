import { fmt } from '../lib/money.js';

export const line = (cents) => `Payroll: ${fmt(cents)}`;
