/** One file's text on each side of a change. Null is absent, and a move is a deletion and an addition. */
export interface ChangedFile {
  path: string;
  before: string | null;
  after: string | null;
}
