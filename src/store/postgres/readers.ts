import pLimit from 'p-limit';
import { Connection, type Answer, type Limits } from './connection.js';

const AT_ONCE = 4;

/** A few connections for reading, opened when they are first needed. */
export class Readers {
  private readonly limit = pLimit(AT_ONCE);
  private readonly idle: Connection[] = [];
  private isClosed = false;

  constructor(
    private readonly url: string,
    private readonly limits: Limits,
  ) {}

  query(text: string, values: readonly unknown[]): Promise<Answer> {
    return this.limit(async () => {
      if (this.isClosed) throw new Error('The store is closed');
      const connection = this.idle.pop() ?? (await Connection.open(this.url, this.limits));
      try {
        return await connection.query(text, values);
      } finally {
        if (this.isClosed) await connection.close();
        if (!connection.lost) this.idle.push(connection);
      }
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.idle.splice(0).map((connection) => connection.close()));
  }
}
