import { fmt } from '../lib/money.js';

export const line = (cents) => `Coupon: ${fmt(cents)}`;
