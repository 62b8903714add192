import { fmt } from '../lib/money.js';

export const line = (cents) => `Subscription: ${fmt(cents)}`;
