export interface HostsTable {
  /** Also the name of its task queue. */
  id: string;
  /** For people. */
  name: string;
  pool: string;
  /** When one of its workers last said that it is there. */
  seenAt: number;
}
