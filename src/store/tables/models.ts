import type { Usage } from '../../models/model.js';
import type { ProcessIdentity } from '../../processes/identity.js';
import type { Json } from '../json.js';

/** Turns the stored transcript into what the model is sent. A session's view only ever shows less. */
export interface View {
  /** The model and the tools that the thinking blocks were signed with. */
  binding: string;
  /** The position of the first message that is sent. */
  start: number;
  /** Stands for the messages before `start`. */
  summary?: string;
  /** The latest of the attachments that came before `start`. */
  attached?: { id: string; name: string }[];
  /** Large results before this position are references. */
  referencesBefore: number;
  /** Ranges of positions, each without its end, whose thinking blocks no longer fit what comes before them. */
  unsigned: [number, number][];
  /** The provider has refused the reasoning that came before this position, whatever its form. */
  refusedBefore?: number;
  /** This model has refused a request with the images in results before this position. */
  imagesRefusedBefore?: number;
}

export interface Totals extends Usage {
  steps: number;
  requests: number;
  /** The cost in billionths, so that sums are exact. */
  nanos: number;
  /** How many of the requests had no price. */
  unpriced: number;
  /** How many of the requests had no count from the server. */
  estimated: number;
}

/** What a request in flight has set aside of a budget, or its place among a provider's requests. */
export interface Hold {
  request: string;
  resource: string;
  steps: number;
  tokens: number;
  nanos: number;
  host: string;
  owner: Json<ProcessIdentity>;
  expiresAt: number;
}

export interface ModelWaiter {
  requester: string;
  turnId: string;
  resource: string;
  since: number;
  /** The start that it was promised. Null if it waits for a hold to be released. */
  startAt: number | null;
}

export interface ProviderState {
  name: string;
  backedOffAt: number;
  notBefore: number;
  /** The model whose answer caused the latest back-off. */
  busyModel: string | null;
  /** The earliest start that has not been promised. */
  nextStart: number;
  /** The distance between starts while the provider recovers. */
  gapMs: number;
}

export interface UsageTable extends Totals {
  account: string;
  sessionId: string;
}

export interface ContextsTable {
  sessionId: string;
  view: Json<View>;
}
