import type { IncomingHttpHeaders } from 'node:http';
import { adviseOn, type Endpoint } from '../endpoint.js';
import { isObject } from '../json.js';
import { ModelError, type ModelErrorKind } from '../model.js';

export interface ApiFailure {
  /** Absent for an error that came in a stream, after HTTP 200. */
  status?: number;
  /** The parsed body, or its text. */
  body: unknown;
  headers?: IncomingHttpHeaders;
}

interface Facts {
  status: number;
  /** The error's type and codes. */
  labels: string;
  message: string;
  retryAfterMs?: number;
}

const MAX_MESSAGE_LENGTH = 1000;
/** A wait holds back every session and outlasts a restart, so no mistaken header may ask for years. */
const LONGEST_WAIT_MS = 3_600_000;
const SPENT_LABEL = /insufficient_quota|spend_limit|billing|not_billable/;
const SPENT_MESSAGE = /credit balance|(spend(ing)?|usage) (limit|cap)|insufficient (balance|credits)/i;
const FULL_LABEL = /context_length_exceeded|exceed_context_size|request_too_large/;
const FULL_MESSAGE =
  /(prompt|input) is too long|context (length|window|size|limit)|maximum model length|too much media|many-image/i;

/** What an error in a stream would have been as an HTTP status. */
const STATUS_OF_LABEL: [RegExp, number][] = [
  [/authentication_error|invalid_api_key/, 401],
  [/permission_error/, 403],
  [/not_found/, 404],
  [/rate_limit/, 429],
  [/overloaded/, 529],
  [/invalid_request_error/, 400],
];

export function toModelError(failure: ApiFailure, endpoint: Endpoint): ModelError {
  const facts = readFacts(failure);
  const kind = classify(facts);
  const { host } = endpoint;
  const lead = failure.status ? `${host} answered ${failure.status}` : `${host} sent an error`;
  const said = hideKey(facts.message, endpoint).trim().slice(0, MAX_MESSAGE_LENGTH);
  const advice = advise(kind, facts.status, endpoint);
  const message = `${lead}: ${said}${advice && `\n${advice}`}`;
  return new ModelError(kind, message, facts.retryAfterMs && Math.min(facts.retryAfterMs, LONGEST_WAIT_MS));
}

function readFacts({ status, body, headers }: ApiFailure): Facts {
  const inner = isObject(body) ? (body.error ?? body) : body;
  const error = isObject(inner) ? inner : { message: inner };
  const details = isObject(error.details) ? error.details : {};
  const labels = [error.type, error.code, details.error_code].filter(Boolean).map(String).join(' ');
  const numbered = /\b[45]\d\d\b/.exec(labels)?.[0];
  const implied = numbered ?? STATUS_OF_LABEL.find(([label]) => label.test(labels))?.[1] ?? 500;
  return {
    status: status ?? Number(implied),
    labels,
    message: typeof error.message === 'string' ? error.message : JSON.stringify(error),
    retryAfterMs: headers && readRetryAfter(headers),
  };
}

function classify({ status, labels, message, retryAfterMs }: Facts): ModelErrorKind {
  if (status === 402 || SPENT_LABEL.test(labels)) return 'quota';
  // A limit that says when it lifts is a rate limit, whatever it calls itself.
  if (status < 500 && retryAfterMs === undefined && SPENT_MESSAGE.test(message)) return 'quota';
  if (status === 401 || status === 403) return 'auth';
  // One request that is larger than a whole minute's allowance can only be made smaller.
  if (status === 429) return /^request too large/i.test(message) ? 'context_full' : 'rate_limit';
  if (status === 413 || FULL_LABEL.test(labels) || FULL_MESSAGE.test(message)) return 'context_full';
  if (status === 529 || status === 503) return 'overloaded';
  if (status === 408 || status === 409 || (status >= 500 && status !== 501)) return 'transient';
  return 'invalid';
}

function advise(kind: ModelErrorKind, status: number, endpoint: Endpoint): string {
  const { key, keyVariable, urlVariable } = endpoint;
  if (kind === 'auth')
    return `${keyVariable} ${key ? 'was refused' : 'is not set'}. ${adviseOn(keyVariable)}`;
  if (kind === 'quota') return "Waiting will not help: raise the account's limit or add credit.";
  if (status === 404) return `Check the model's name, and ${urlVariable} if it is set.`;
  if (status < 400) return `Redirects are not followed: set ${urlVariable} to the final address.`;
  return '';
}

export function readRetryAfter(headers: IncomingHttpHeaders): number | undefined {
  const isNumber = (text: string): boolean => /^\d+(\.\d+)?$/.test(text);
  const milliseconds = String(headers['retry-after-ms'] ?? '');
  if (isNumber(milliseconds)) return Math.ceil(Number(milliseconds));
  const after = headers['retry-after'] ?? '';
  if (isNumber(after)) return Math.ceil(Number(after) * 1000);
  const date = /\d\d:\d\d/.test(after) ? Date.parse(after) : NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}

/** Some servers repeat the key that they refused, and errors are logged. A short dummy key may be any word. */
function hideKey(text: string, { key }: Endpoint): string {
  return key && key.length >= 8 ? text.replaceAll(key, '[key]') : text;
}
