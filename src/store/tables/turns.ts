import type { Generated } from 'kysely';
import type { Confinement } from '../../config/confinement.js';
import type { Effort, Thinking } from '../../config/options/models.js';
import type { Settings, SettingsFlags } from '../../config/settings.js';
import type { Attachment } from '../../models/attachments.js';
import type { ModelErrorKind } from '../../models/model.js';
import type { DocumentHash, Json } from '../json.js';
import type { ClientTools } from './client-calls.js';

export type FinalStatus = 'completed' | 'failed' | 'cancelled';

/** At most one turn of a session is `running`; the others wait as `queued`. */
export type TurnStatus = 'queued' | 'running' | FinalStatus;

export type TurnPhase =
  /** Nothing has happened, and the settings have not been read. */
  | 'new'
  /** The settings are fixed. The prompt or the calls are not yet in the transcript. */
  | 'opening'
  /** Every call in the transcript has its result, and the model is to speak. */
  | 'model'
  /** The transcript ends in the calls of `step`, which have yet to be answered. */
  | 'calls'
  /** The model has said its last words, unless a Stop hook sends it back. */
  | 'stopping';

/** What a turn may spend, together with its sub-agents. */
export interface TurnLimits {
  /** Responses of the model. */
  maxSteps?: number;
  /** Input, cached or not, and output. */
  maxTokens?: number;
  /** In dollars, or in the currency of the `prices` option. */
  maxCost?: number;
}

export const CALL_FORMATS = ['anthropic', 'chat', 'responses'] as const;

export interface TurnRequest {
  /** Absent for a turn of calls; empty for one that was started to read the session's notes. */
  prompt?: string;
  attachments?: Attachment[];
  /** As given, or as the session's turn before had them. Empty for Holdfast's own. */
  system?: string;
  appendSystem?: string;
  model?: string;
  /** Takes over for the rest of the turn when `model` is overloaded, keeps failing or refuses. */
  fallbackModel?: string;
  thinking?: Thinking;
  effort?: Effort;
  limits?: TurnLimits;
  /** A JSON Schema that has been checked. The turn completes only with an output that fits it. */
  outputSchema?: Record<string, unknown>;
  /** Tools that the submitter's own process runs. */
  clientTools?: ClientTools;
  /** Moves the session, if it is not its workspace already. */
  cwd?: string;
  flags: SettingsFlags;
  keepGoing?: boolean;
  /** Present if its calls come from the submitter's own agent loop: the API whose model made them. */
  format?: (typeof CALL_FORMATS)[number];
  /** Where it may work, if an agent's token submitted it. */
  confinement?: Confinement;
  /** The job that it works for, and is paid by. */
  job?: string;
  /** The run of a script that it works for. */
  script?: string;
  /** Of a run's own turn: a person has set its limits, and those of the work that started it no longer hold. */
  ownBudget?: boolean;
  /** The commit that the job's `finalVerify` checks in it. */
  commit?: string;
  /** Whether an item's `verify` has other items' changes in its tree, or is repeated without them. */
  tree?: 'combined' | 'alone';
  /** Variables for commands and hooks, beside the submitter's. */
  env?: Record<string, string>;
  /** Variables that its commands get, though they are withheld from others. Sub-agents never inherit this. */
  passEnv?: readonly string[];
  /** The name of the job's step that it works on. */
  step?: string;
  /** The turn whose one call this turn's repeats, and whose idempotency key it has. */
  repeats?: string;
  /** Its calls are a job's own lines. They need no approval, though denials hold. */
  operator?: boolean;
  /** Its Bash calls are written in a job's file, and stop at their first failure. */
  failsFast?: boolean;
  /** Tells a repeated request from a different one with the same idempotency key. */
  fingerprint?: string;
}

/** What a turn carries from one step to the next. */
export interface TurnState {
  /** The model's latest words. */
  text?: string;
  /** Hook context and notices, for the model of whoever submitted the calls. */
  messages?: string[];
  /** What a person should hear about the settings. */
  notices?: string[];
  /** The fallback model, once it has taken over. */
  model?: string;
  /** The model that gave the latest response. */
  answeredBy?: string;
  /** What a person must do, while the worker lacks the model's key. */
  waitingForKey?: string;
  /** The limit on a summary's output, after one was cut off. */
  summaryTokens?: number;
  /** Since the last response: how many requests failed, how many found the provider busy, and when to try again. */
  retry?: { failures: number; busy: number; notBefore?: number; last?: { error: string; nextTryAt: number } };
  /** Words of a response that is not yet stored are in the event log. */
  speaking?: boolean;
  /** The server's count of the latest request's input, beside Holdfast's estimate of it. */
  measured?: { tokens: number; estimate: number };
  /** Since the last response, the server has found requests too long. */
  overflow?: {
    times: number;
    message: string;
    /** The conversation has not been reduced since. */
    refused?: boolean;
    /** The sizes to which the conversation, and a request for its summary, are now held. */
    fits?: number;
    summaryFits?: number;
  };
  /** How many responses in a row have paused. */
  pauses?: number;
  /** Raised after a response was cut off by what was left of a budget. */
  leastOutputTokens?: number;
  /** Raised after a response was cut off. */
  maxOutputTokens?: number;
  /** A hook has asked for the turn to end, for this reason. */
  stop?: string;
  /** How many times in a row a Stop hook has sent the model back. */
  stopsRefused?: number;
  /** The real paths of the files that the calls of this step read or changed. Absent before the model's first calls. */
  opened?: { step: number; paths: string[] };
  /** A sub-agent's final messages, one for each time that it finished before the turn ended. */
  reports?: string[];
}

export interface TurnEnding {
  /** Why the turn failed or was cancelled. */
  error?: string;
  /** What kind of failure it was, if it was the model's. */
  failure?: ModelErrorKind;
  /** Why a turn ended before its work was done. It is `completed`, unless it owed an output. */
  stopped?: string;
}

export interface TurnsTable {
  id: string;
  sessionId: string;
  position: number;
  /** The call that started this turn, for a sub-agent. */
  parentCall: string | null;
  /** The item of a job whose workflow drives this turn. */
  itemId: string | null;
  idempotencyKey: string | null;
  metadataId: string | null;
  status: TurnStatus;
  phase: TurnPhase;
  /** Rises with every transition, so that of two attempts at one transition only the first is stored. */
  version: Generated<number>;
  /** Numbers the turn's batches of calls. */
  step: Generated<number>;
  /** The last event before the turn was submitted. */
  eventsAfter: number;
  cancelReason: Json<string> | null;
  createdAt: number;
  finishedAt: number | null;
  /** The submitter's environment, without secrets. Empty for a remote one. */
  environment: DocumentHash<Record<string, string>>;
  settings: DocumentHash<Settings> | null;
  state: Json<TurnState>;
  ending: Json<TurnEnding> | null;
  request: Json<TurnRequest>;
}
