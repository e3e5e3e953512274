import type { Generated } from 'kysely';
import type { Mode } from '../../config/settings.js';
import type { Snapshot } from '../../config/turn-settings.js';
import type { InstructionRecord } from '../../instructions/compose.js';
import type { Attachment } from '../../models/attachments.js';
import type { Message } from '../../models/messages.js';
import type { Listing } from '../../tools/deferred-listing.js';
import type { DocumentHash, Json } from '../json.js';

/** What every model request of a session begins with. It is frozen, so that the provider's cache keeps hitting. */
export interface Profile extends Listing {
  system: string;
  /** Tools and instructions that came later. Each goes before the transcript's message at that position. */
  arrivals?: { position: number; message: Message }[];
  instructions?: InstructionRecord;
}

export interface SessionsTable {
  id: string;
  /** The top of the agent tree, which holds the grants. A session that a person started is its own root. */
  rootId: string;
  parentId: string | null;
  /** Of a root that an agent's token made, that token's hash, until anyone else submits a turn to it. */
  owner: string | null;
  /** Of a root: the names of the tokens that have submitted work to it, or steered that work. */
  submitters: Json<string[]> | null;
  /** From the first thing that a person said in it, unless it was renamed. */
  title: Json<string> | null;
  /** What a sub-agent is called in a lineage. */
  label: Json<string> | null;
  /** What other agents call a sub-agent. Unique under a root. */
  name: string | null;
  agent: Json<AgentRecord> | null;
  /** The worktree that the workspace is in. */
  worktreeId: string | null;
  /** The host that has the session's files and processes. */
  host: string;
  /** The directory that the session was started in, or its worktree. */
  workspace: string;
  cwd: string;
  /** Null until a turn or a tool chooses one; the settings' default holds meanwhile. */
  mode: Mode | null;
  model: string | null;
  profile: DocumentHash<Profile> | null;
  /** The deferred tools that its model has asked for, in that order. */
  loadedTools: Json<string[]> | null;
  metadataId: string | null;
  classifierBlocks: Generated<number>;
  classifierStreak: Generated<number>;
  createdAt: number;
  /** When a turn last was submitted or ended, or a root's transcript last grew, to the second. */
  lastActiveAt: Generated<number>;
}

/** The store's full-text index is over `terms`. Rows are added and deleted, never changed. */
export interface SearchTextsTable {
  id: Generated<number>;
  sessionId: string;
  /** Of a message, or `HEADING`. */
  position: number;
  terms: string;
}

export interface KnownFilesTable {
  sessionId: string;
  /** A path can be longer than the 2.7 KB that PostgreSQL takes in an index. */
  pathHash: string;
  hash: string;
}

/** What makes a session a sub-agent. It never changes. */
export interface AgentRecord {
  type: string;
  /** One for a child of the root. */
  depth: number;
  /** The worktree that it was started in, and may not leave. */
  placedIn?: string;
  /** Every turn of the agent runs under these, whatever the files say by then. */
  settings: DocumentHash<Snapshot>;
  /**
   * How the parent hears of the end of the first turn: a call waits for it, a note is sent, or neither. Later
   * turns send a note, unless this is `silent`.
   */
  reports: 'result' | 'note' | 'silent';
}

export interface MessagesTable {
  sessionId: string;
  /** From 0, without gaps. */
  position: number;
  turnId: string;
  /** 1 if a person wrote it, as against a hook, a tool or another agent. */
  byPerson: number;
  /** The step of `turnId` whose results open this message. */
  resultsOf: number | null;
  message: Json<Message>;
}

export interface Note {
  sender: 'person' | 'task' | 'agent';
  text: string;
  attachments?: Attachment[];
  /** Start a turn for it if the model is idle. */
  wakes: boolean;
}

export interface NotesTable {
  id: Generated<number>;
  sessionId: string;
  sender: Note['sender'];
  wakes: number;
  text: Json<string>;
  attachments: Json<Attachment[]> | null;
}
