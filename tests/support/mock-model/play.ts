import type { ServerResponse } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import type { Frames, Protocol } from './protocol.js';
import type { Answer, Failure, StreamFault } from './script.js';

export function playFailure(response: ServerResponse, protocol: Protocol, failure: Failure): void {
  const { status, retryAfter, headers } = failure;
  if (retryAfter !== undefined) response.setHeader('retry-after', retryAfter);
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify(protocol.errorBody(failure)));
}

export async function playAnswer(
  response: ServerResponse,
  protocol: Protocol,
  { pause, fault }: Answer,
  frames: Frames,
): Promise<void> {
  response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
  response.write(frames.start);
  for (const [index, block] of frames.blocks.slice(0, fault?.afterBlocks).entries()) {
    if (response.destroyed) return;
    response.write(block);
    const wait = typeof pause === 'function' ? pause(index) : pause;
    if (wait) await (typeof wait === 'number' ? delay(wait, undefined, { ref: false }) : wait);
  }
  if (fault) playFault(response, protocol, fault);
  else response.end(frames.end);
}

function playFault(response: ServerResponse, protocol: Protocol, fault: StreamFault): void {
  const { kind, type = 'overloaded_error', message = type } = fault;
  if (kind === 'error') response.end(protocol.errorFrame(type, message));
  if (kind === 'end') response.end();
  // The callback runs once the earlier blocks have left.
  if (kind === 'cut') response.write('data: {"', () => response.destroy());
}
