import type { Generated } from 'kysely';
import type { Json } from '../json.js';

/** A file or a link. Its bytes, or a link's target, are kept on the host under `hash`. */
export interface FileVersion {
  hash: string;
  /** As `lstat` gives it: the type and the permissions. */
  mode: number;
}

/** `name` is as git gives it, one byte to a character. A side is missing where the file does not exist. */
export interface FileChange {
  name: string;
  before?: FileVersion;
  after?: FileVersion;
}

/** Why a change may be someone else's, though it happened while the session wrote. */
export type Doubt = 'task' | 'session' | 'long' | 'moved';

export interface RecordedChange extends FileChange {
  doubt?: Doubt;
}

/** Something that happened, and that a rewind cannot take back. */
export interface Omission {
  kind:
    | 'ignored'
    | 'large'
    | 'unreadable'
    | 'nested'
    | 'case'
    | 'outside'
    | 'unlisted'
    | 'head'
    | 'tool'
    | 'command';
  name: string;
}

/** A call, its background task or an event's hooks, while it may write. */
export interface Writer {
  kind: 'call' | 'task' | 'hooks';
  /** Begins with its turn's id. That of a call or a task is the call's key. */
  key: string;
  /** The only files that it writes. Absent if it may write any. */
  names?: string[];
}

/** A stretch of time in which the same writers were at work. Those of one session and folder never overlap. */
export interface CheckpointsTable {
  id: Generated<number>;
  /** Always a root: a sub-agent's changes are its session's. */
  sessionId: string;
  /** Of the session's turn. A fork's turns have the same. */
  position: number;
  /** The top of the git working directory. */
  root: string;
  /** While it is open: the name of the snapshot from which it began. */
  snapshot: string | null;
  writers: Json<Writer[]>;
  omissions: Json<Omission[]>;
  /** Why it could not be taken. */
  problem: Json<string> | null;
  startedAt: number;
  endedAt: number | null;
  /** Null once the clean-up has removed the files' contents. */
  changes: Json<RecordedChange[]> | null;
}

/** What a rewind, or its undoing, has told the person. Paths are readable, and the lists are cut. */
export interface Report {
  files: { path: string; action: 'restore' | 'recreate' | 'delete' }[];
  fileCount: number;
  conflicts: { path: string; reason: string }[];
  conflictCount: number;
  notUndone: string[];
}

export interface RewindsTable {
  id: string;
  sessionId: string;
  /** Not a reference: a rewind can be undone after its fork is deleted. */
  forkId: string;
  root: string | null;
  /** Files are written only in the states that end in -ing, which any process on the host can finish. */
  state: 'rewinding' | 'rewound' | 'undoing' | 'undone' | 'expired';
  /** What the rewind does to the files or, from `undoing` on, what its undoing does. */
  changes: Json<FileChange[]>;
  /** Of the same step as `changes`. */
  report: Json<Report>;
  /** Tells a repeated request to undo it from a second one. */
  undoKey: string | null;
  createdAt: number;
}
