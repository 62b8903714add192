export const formatMoney = (cents) => `$${(cents / 100).toFixed(2)}`;

/** @deprecated Use formatMoney. */
export const fmt = formatMoney;
