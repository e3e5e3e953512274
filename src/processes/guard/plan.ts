import type { Stamped } from '../../config/stamps.js';

/** Something that a command must not change, because Holdfast obeys it or runs it. */
export interface Protected {
  /** As Holdfast names it: it may be missing, or lead through a link. */
  path: string;
  /** What in it Holdfast reads. These are sealed where the kernel cannot hold `path`. */
  parts: Stamped[];
  /** Only turns in this project read it. By default all do. */
  project?: string;
  /** To create it gives an agent nothing, as in a project that is not trusted. */
  mayAppear?: boolean;
  /** Commands must be able to create files beside it, which Landlock cannot allow while it holds it. */
  hasBusyParent?: boolean;
}

/** What the guard keeps from a command. Everything else stays as it is. Of two entries, the deeper one decides. */
export interface GuardPlan {
  holdfastHome: string;
  userHome: string;
  hidden: string[];
  /** One of `hidden`, in which worktrees will be made while the command runs. */
  worktreeFolder?: string;
  protected: Protected[];
  /** Exceptions inside the others. */
  readable: string[];
  writable: string[];
  /** Whether settings have given a person's answer for a host that has no guard. */
  allowUnguarded: boolean;
}

export type Access = 'none' | 'read' | 'write';

/** Real paths, each once, and none before a folder that holds it. */
export type AccessList = [path: string, access: Access][];

export interface Where {
  /** Holdfast's home: a real path, and hidden. */
  home: string;
  cwd: string;
}
