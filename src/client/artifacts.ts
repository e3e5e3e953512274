import type { ArtifactSummary, ArtifactView } from '../contract/artifacts.js';
import { fromBase64 } from './base64.js';
import { pathTo, type Transport } from './transport.js';

export class Artifacts {
  constructor(private readonly transport: Transport) {}

  /** Newest first. A session's list has those of its sub-agents too. */
  list(query: { session?: string } = {}): Promise<ArtifactSummary[]> {
    return this.transport.list('/v1/artifacts', 'artifacts', query);
  }

  page(
    query: { session?: string; limit?: number; after?: string } = {},
  ): Promise<{ artifacts: ArtifactSummary[]; next?: string }> {
    return this.transport.json('GET', '/v1/artifacts', { query });
  }

  async get(id: string): Promise<ArtifactSummary & { content: Uint8Array<ArrayBuffer> }> {
    const view = await this.transport.json<ArtifactView>('GET', pathTo('artifacts', id));
    return { ...view, content: fromBase64(view.content) };
  }
}
