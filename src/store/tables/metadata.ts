/** A submitter's own labels for its work, such as the id of an order. Holdfast only carries them. */
export type Metadata = Record<string, string>;

export const MOST_METADATA_KEYS = 32;

/** One row for each key of a set. Sets never change, so all the sessions and turns of a job can share one. */
export interface MetadataTable {
  /** Of the set. */
  id: string;
  /** The set goes when this session is deleted. */
  rootId: string;
  name: string;
  value: string;
}
