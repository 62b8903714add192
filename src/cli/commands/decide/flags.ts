export interface DecideFlags {
  now?: string;
  explain?: boolean;
  worker?: string;
  policy?: string;
  replay?: string;
  test?: boolean;
  all?: boolean;
  json?: boolean;
}
