/** What `waybill doctor` saw. A `problem` keeps Waybill from doing what the user set it up to do; a `warning` may. */
export type Finding =
  | { check: string; status: 'ok'; message: string; fix: null }
  | { check: string; status: 'warning' | 'problem'; message: string; fix: string };

export function fine(check: string, message: string): Finding {
  return { check, status: 'ok', message, fix: null };
}

export function warning(check: string, message: string, fix: string): Finding {
  return { check, status: 'warning', message, fix };
}

export function problem(check: string, message: string, fix: string): Finding {
  return { check, status: 'problem', message, fix };
}
