declare const WAYBILL_BUILD: string | undefined;

/** Tells this build from any other, whose cached results may differ. */
export const BUILD: string = typeof WAYBILL_BUILD === 'string' ? WAYBILL_BUILD : 'source';
