import type { UsageQuery, UsageReportView } from '../contract/usage.js';
import type { Transport } from './transport.js';

export class Usage {
  constructor(private readonly transport: Transport) {}

  /** Tokens and cost. By default a row for each of the last 30 days, in UTC, on which a model was used. */
  report({ by, ...query }: UsageQuery = {}): Promise<UsageReportView> {
    return this.transport.json('GET', '/v1/usage', { query: { ...query, by: by?.join(',') } });
  }
}
