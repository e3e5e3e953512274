import type { AttachmentRequest, AttachmentView } from '../contract/attachments.js';
import type { Metadata } from '../contract/metadata.js';
import type { OutsideEventView } from '../contract/outside-events.js';
import type {
  DeletionView,
  ExportRecord,
  ForkRequest,
  ForkView,
  GcRequest,
  GcView,
  InterruptionView,
  MessageReceiptView,
} from '../contract/session-actions.js';
import type { SessionDetail, SessionView } from '../contract/sessions.js';
import type { CallDetail, CallSummary, TranscriptPage } from '../contract/transcript.js';
import { fromBase64 } from './base64.js';
import { pathTo, type Transport } from './transport.js';

type SessionFilter = {
  /** Words that must all be in a session's name, title or transcript. */
  search?: string;
  /** Only those that work in this folder, or in a worktree of it. */
  cwd?: string;
  /** Leave out sub-agents and jobs' items. */
  top?: boolean;
  /** Only those below this root, at any depth. */
  root?: string;
  /** Only those that have been given a prompt. */
  prompted?: boolean;
  /** Only those that this token has submitted work to. */
  mine?: boolean;
  /** Leave out sub-agents, jobs and their items. */
  roots?: boolean;
  /** Only those directly below this session. */
  parent?: string;
  /** Only those that have all of these labels. */
  metadata?: Metadata;
  /** `active` puts the latest active first. */
  order?: 'id' | 'oldest' | 'newest' | 'active';
};

type SessionQuery = SessionFilter & { after?: string; limit?: number };

interface MessageOptions {
  attachments?: AttachmentRequest[];
  /** Makes sending twice harmless. */
  key?: string;
}

export class Sessions {
  constructor(private readonly transport: Transport) {}

  list(filter: SessionFilter = {}): Promise<SessionView[]> {
    return this.transport.list('/v1/sessions', 'sessions', filter);
  }

  /** One page of the list. */
  page(query: SessionQuery = {}): Promise<{ sessions: SessionView[]; next?: string }> {
    return this.transport.json('GET', '/v1/sessions', { query });
  }

  get(id: string): Promise<SessionDetail> {
    return this.transport.json('GET', pathTo('sessions', id));
  }

  /** The conversation in this folder that was last active, of those that this token has worked in. */
  async latest(cwd: string): Promise<SessionView | undefined> {
    const filter = { cwd, roots: true, prompted: true, mine: true };
    return (await this.page({ ...filter, order: 'active', limit: 1 })).sessions[0];
  }

  rename(id: string, title: string): Promise<SessionDetail> {
    return this.transport.json('POST', pathTo('sessions', id, 'title'), { body: { title } });
  }

  /** A page of the transcript; by default, its end. */
  transcript(
    id: string,
    query: { from?: number; before?: number; limit?: number } = {},
  ): Promise<TranscriptPage> {
    return this.transport.json('GET', pathTo('sessions', id, 'transcript'), { query });
  }

  /** A page of its calls with their times, the latest first. */
  calls(
    id: string,
    query: { after?: string; limit?: number } = {},
  ): Promise<{ calls: CallSummary[]; next?: string }> {
    return this.transport.json('GET', pathTo('sessions', id, 'calls'), { query });
  }

  /** A call with its whole input and result. */
  call(id: string, key: string): Promise<CallDetail> {
    return this.transport.json('GET', pathTo('sessions', id, `calls/${encodeURIComponent(key)}`));
  }

  /** A file that was attached to one of its messages. The transcript has the ids. */
  async attachment(
    id: string,
    attachmentId: string,
  ): Promise<Omit<AttachmentView, 'data'> & { content: Uint8Array<ArrayBuffer> }> {
    const path = pathTo('sessions', id, `attachments/${encodeURIComponent(attachmentId)}`);
    const { data, ...view } = await this.transport.json<AttachmentView>('GET', path);
    return { ...view, content: fromBase64(data) };
  }

  /** Resolves once the message is stored. The model reads it at its next step, or is started if it is idle. */
  send(id: string, text: string, { key, attachments }: MessageOptions = {}): Promise<MessageReceiptView> {
    return this.transport.keyed(pathTo('sessions', id, 'messages'), { body: { text, attachments, key } });
  }

  /** Resolves once the request is stored. With `text`, a new turn goes on when the interrupted one has ended. */
  interrupt(
    id: string,
    { text, attachments, key }: MessageOptions & { text?: string } = {},
  ): Promise<InterruptionView> {
    return this.transport.keyed(pathTo('sessions', id, 'interrupt'), { body: { text, attachments, key } });
  }

  /** Resolves once the event is stored, for a custom tool that waits for it or is going to. */
  sendEvent(
    id: string,
    name: string,
    data?: unknown,
    { key }: { key?: string } = {},
  ): Promise<OutsideEventView> {
    return this.transport.keyed(pathTo('sessions', id, 'events'), { body: { name, data, key } });
  }

  fork(id: string, request: ForkRequest = {}): Promise<ForkView> {
    return this.transport.keyed(pathTo('sessions', id, 'fork'), { body: request });
  }

  /** @throws {HoldfastError} if the export is cut short. */
  async *export(id: string): AsyncGenerator<ExportRecord> {
    const response = await this.transport.open('GET', pathTo('sessions', id, 'export'), {});
    let unfinished = '';
    try {
      for await (const chunk of response.text()) {
        const lines = chunk.split('\n');
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() ?? '';
        for (const line of lines) {
          const record = JSON.parse(line) as ExportRecord;
          yield record;
          if (record.type === 'end') return;
        }
      }
      throw new Error('the export was cut short');
    } catch (error) {
      throw this.transport.unreachable(error);
    }
  }

  /** Refused while the session has open turns or running tasks, unless `force` cancels them first. */
  delete(id: string, { force }: { force?: boolean } = {}): Promise<DeletionView> {
    return this.transport.json('DELETE', pathTo('sessions', id), { query: { force } });
  }

  /** Frees what long-finished work has left behind. Transcripts and events stay. */
  gc(request: GcRequest = {}): Promise<GcView> {
    return this.transport.json('POST', '/v1/gc', { body: request });
  }
}
