import type { HoldfastClient } from '../../client/index.js';
import type { Composer } from './composer.js';
import type { JoinedSession } from './joined-session.js';
import type { Page } from './page.js';
import type { Project } from './project.js';
import type { Sender } from './sender.js';

/** What a command, or the status line, can see of the chat and do with it. */
export interface ChatContext {
  readonly client: HoldfastClient;
  readonly page: Page;
  readonly sender: Sender;
  readonly composer: Composer;
  readonly session: JoinedSession;
  /** Undefined if the session's files are on another machine. */
  readonly project: Project | undefined;
  switchTo(session: string): Promise<void>;
  startAnew(): Promise<void>;
  leave(): void;
}
