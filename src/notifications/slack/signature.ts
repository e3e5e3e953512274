// Slack signs `v0:TIMESTAMP:BODY` with HMAC-SHA256, under the signing secret of the app.
import { createHmac, timingSafeEqual } from 'node:crypto';

/** Slack's advice. Without it, a request that was overheard once would be good for ever. */
const MOST_SECONDS_APART = 300;

export interface SlackRequest {
  /** The header X-Slack-Request-Timestamp, in seconds. */
  timestamp: string;
  /** The header X-Slack-Signature. */
  signature: string;
  /** As it came: a body that was parsed and written again has another signature. */
  body: Uint8Array;
}

export function isSignedBySlack(
  { timestamp, signature, body }: SlackRequest,
  secret: string,
  now: number = Date.now(),
): boolean {
  if (!/^\d{1,12}$/.test(timestamp) || !/^v0=[\da-f]{64}$/.test(signature)) return false;
  if (Math.abs(now / 1000 - Number(timestamp)) > MOST_SECONDS_APART) return false;
  const expected = createHmac('sha256', secret).update(`v0:${timestamp}:`).update(body).digest();
  return timingSafeEqual(expected, Buffer.from(signature.slice('v0='.length), 'hex'));
}
