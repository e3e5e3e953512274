import { isObject, parseObject } from '../../text/json.js';
import type { Endpoint } from '../endpoint.js';
import { ModelError, StaleThinkingError, UnknownModelError, type ModelErrorKind } from '../model.js';

export interface ApiFailure {
  /** Absent for an error that came in a stream, after HTTP 200. */
  status?: number;
  /** The parsed body, or its text. */
  body: unknown;
  headers?: Headers;
}

/** An event that reports an error, which its SDK has passed on like any other. */
export class StreamFailure extends Error implements ApiFailure {
  constructor(readonly body: unknown) {
    super('The stream reported an error');
  }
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
  /(prompt|input) is too long|context (length|window|size|limit)|maximum model length|too much media|maximum of \d+ PDF pages|many-image|input token count.*exceeds/i;
/** Google says 400 for a bad key. */
const BAD_KEY = /API_KEY_INVALID|API key (not valid|expired)/;
const UNKNOWN_MODEL =
  /model_not_found|model_decommissioned|DeploymentNotFound|model identifier is invalid|end of its life|model not exist|invalid model|not a valid model/i;
const STALE_THINKING =
  /signature|bound to a different conversation|encrypted[ _]content|`thinking` block|\breasoning(_content)?\b.*(unsupported|not supported|not permitted)/i;

/** What an error in a stream would have been as an HTTP status. */
const STATUS_OF_LABEL: [RegExp, number][] = [
  [/authentication_error|invalid_api_key/, 401],
  [/permission_error/, 403],
  [/not_found/, 404],
  [/rate_limit|throttling/i, 429],
  [/overloaded|serviceUnavailable/i, 529],
  [/invalid_request_error|invalid_prompt|validationException/i, 400],
];

export function toModelError(failure: ApiFailure, endpoint: Endpoint, host: string): ModelError {
  const facts = readFacts(failure);
  const { status, labels, retryAfterMs } = facts;
  const kind = classify(facts);
  const lead = failure.status ? `${host} answered ${failure.status}` : `${host} sent an error`;
  const said = `${lead}: ${hideKeys(facts.message, endpoint).trim().slice(0, MAX_MESSAGE_LENGTH).toWellFormed()}`;
  if (kind === 'invalid' && (status === 404 || UNKNOWN_MODEL.test(`${labels} ${said}`)))
    return new UnknownModelError(said);
  if (status === 400 && kind === 'invalid' && STALE_THINKING.test(said)) return new StaleThinkingError(said);
  const advice = advise(kind, facts, endpoint);
  return new ModelError(
    kind,
    advice ? `${said}\n${advice}` : said,
    retryAfterMs && Math.min(retryAfterMs, LONGEST_WAIT_MS),
  );
}

function readFacts({ status, body: given, headers }: ApiFailure): Facts {
  // Gemini's compatible API puts its error in a list.
  const body =
    typeof given === 'string' ? (parseObject(given.replace(/^\s*\[([^]*)\]\s*$/, '$1')) ?? given) : given;
  const inner = isObject(body) ? (body.error ?? body) : body;
  const error = isObject(inner) ? inner : { message: inner };
  const details = [error.details].flat().filter(isObject);
  const codes = details.flatMap(({ error_code, reason }) => [error_code, reason]);
  const labels = [error.type, error.code, ...codes].filter(Boolean).map(String).join(' ');
  const numbered = /\b[45]\d\d\b/.exec(labels)?.[0];
  const implied = numbered ?? STATUS_OF_LABEL.find(([label]) => label.test(labels))?.[1] ?? 500;
  const message = error.message ?? error.Message;
  // Google gives the wait in the body, as in "12.5s".
  const delay = /^([\d.]+)s$/.exec(details.map(({ retryDelay }) => retryDelay).join(''))?.[1];
  return {
    status: status ?? Number(implied),
    labels,
    message: typeof message === 'string' ? message : JSON.stringify(error),
    retryAfterMs:
      (headers && readRetryAfter(Object.fromEntries(headers))) ??
      (delay ? Math.ceil(Number(delay) * 1000) : undefined),
  };
}

function classify({ status, labels, message, retryAfterMs }: Facts): ModelErrorKind {
  if (status === 402 || SPENT_LABEL.test(labels)) return 'quota';
  // A limit that says when it lifts is a rate limit, whatever it calls itself.
  if (status < 500 && retryAfterMs === undefined && SPENT_MESSAGE.test(message)) return 'quota';
  if (status === 401 || status === 403 || BAD_KEY.test(`${labels} ${message}`)) return 'auth';
  // One request that is larger than a whole minute's allowance can only be made smaller.
  if (status === 429) return /^request too large/i.test(message) ? 'context_full' : 'rate_limit';
  if (status === 413 || FULL_LABEL.test(labels) || FULL_MESSAGE.test(message)) return 'context_full';
  if (status === 529 || status === 503) return 'overloaded';
  if (status === 408 || status === 409 || (status >= 500 && status !== 501)) return 'transient';
  return 'invalid';
}

function advise(kind: ModelErrorKind, { status, message }: Facts, endpoint: Endpoint): string {
  const { key, keyVariable, urlVariable } = endpoint;
  if (message.includes('anthropic-workspace-id'))
    return 'Name the workspace: export ANTHROPIC_CUSTOM_HEADERS="anthropic-workspace-id: ID"';
  if (kind === 'auth')
    return key
      ? `The key from ${keyVariable} was refused. Set a good one, and try again.`
      : `Set or check ${keyVariable}.`;
  if (kind === 'quota') return "Waiting will not help: raise the account's limit or add credit.";
  if (status < 400) return `Redirects are not followed: set ${urlVariable} to the final address.`;
  return '';
}

export function readRetryAfter(headers: Record<string, string | string[] | undefined>): number | undefined {
  const isNumber = (text: string): boolean => /^\d+(\.\d+)?$/.test(text);
  const milliseconds = String(headers['retry-after-ms'] ?? '');
  if (isNumber(milliseconds)) return Math.ceil(Number(milliseconds));
  const after = String(headers['retry-after'] ?? '');
  if (isNumber(after)) return Math.ceil(Number(after) * 1000);
  const date = /\d\d:\d\d/.test(after) ? Date.parse(after) : NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}

/** Some servers repeat the key that they refused, and errors are logged. A short dummy key may be any word. */
function hideKeys(text: string, { key = '', headers }: Endpoint): string {
  const secrets = [key, ...Object.values(headers)].filter(({ length }) => length >= 8);
  return secrets.reduce((hidden, secret) => hidden.replaceAll(secret, '[key]'), text);
}
