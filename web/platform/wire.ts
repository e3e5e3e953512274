import type { Wire } from '../../src/client/wire.js';

export const fetchWire: Wire = async (url, request) => {
  const response = await fetch(url, { ...request, cache: 'no-store' });
  return {
    status: response.status,
    header: (name) => response.headers.get(name) ?? undefined,
    text: (silenceMs) => readText(response, silenceMs),
  };
};

async function* readText(response: Response, silenceMs?: number): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  if (!reader) return;
  // Cancelling a stream that has failed repeats its error, which the reader has already had.
  const close = (): void => void reader.cancel().catch(() => undefined);
  try {
    for (;;) {
      const timer = silenceMs && window.setTimeout(close, silenceMs);
      const { done, value } = await reader.read().finally(() => clearTimeout(timer));
      if (done) return;
      yield value;
    }
  } finally {
    close();
  }
}
