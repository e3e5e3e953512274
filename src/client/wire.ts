// How a request travels. Plain node:http, because loading `fetch` costs a short-lived CLI more than its whole request.
import type { IncomingMessage } from 'node:http';

export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

export interface Reply {
  status: number | undefined;
  header(name: string): string | undefined;
  /** The body, as it comes. With `silenceMs`, fails once nothing has come for that long. */
  text(silenceMs?: number): AsyncIterable<string>;
}

/** Resolves when the head of the answer has come, whatever its status. */
export type Wire = (url: URL, request: Outgoing) => Promise<Reply>;

export const nodeWire: Wire = async (url, { body, ...options }) => {
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, options, resolve).on('error', reject).end(body);
  });
  return {
    status: response.statusCode,
    header: (name) => response.headers[name]?.toString(),
    text(silenceMs) {
      if (silenceMs)
        response.setTimeout(silenceMs, () => response.destroy(new Error('the stream went silent')));
      return response.setEncoding('utf8');
    },
  };
};
