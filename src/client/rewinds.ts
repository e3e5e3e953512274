import type {
  ChangesPage,
  RewindPointsView,
  RewindRequest,
  RewindView,
  UndoRequest,
  UndoView,
} from '../contract/rewinds.js';
import { pathTo, type Transport } from './transport.js';

export class Rewinds {
  constructor(private readonly transport: Transport) {}

  /** The turns that a session can be rewound to. */
  points(session: string): Promise<RewindPointsView> {
    return this.transport.json('GET', pathTo('sessions', session, 'checkpoints'));
  }

  /**
   * Puts the files back as they were before a turn, and forks the conversation there.
   * @throws {HoldfastError} with status 409 while the session works, or if there is a conflict. A dry run lists conflicts.
   */
  rewind(session: string, request: RewindRequest): Promise<RewindView> {
    return this.transport.keyed(pathTo('sessions', session, 'rewind'), { body: request });
  }

  /** Puts the files back as they were before a rewind. The fork stays. */
  undo(rewind: string, request: UndoRequest = {}): Promise<UndoView> {
    return this.transport.keyed(pathTo('rewinds', rewind, 'undo'), { body: request });
  }

  /** A page of all that a session's model turns changed, as one diff for each file. */
  changes(session: string, query: { after?: string; limit?: number } = {}): Promise<ChangesPage> {
    return this.transport.json('GET', pathTo('sessions', session, 'changes'), { query });
  }
}
