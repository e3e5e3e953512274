import type { Context } from 'hono';
import { z } from 'zod';
import { parseJson } from '../config/json-text.js';
import { describeIssues } from '../config/schema-errors.js';
import type { Tuning } from '../config/tuning.js';
import { byId } from '../contract/basics.js';
import { InputError } from '../errors/input-error.js';
import type { Service } from '../runtime/service.js';
import type { Role } from '../store/tables/tokens.js';
import type { Telemetry } from '../telemetry/telemetry.js';
import type { Lender } from '../worker/key-port.js';
import type { Caller, Needs } from './access/caller.js';
import { onceFor, type Once } from './once.js';

export interface Api extends Service {
  tuning: Tuning;
  telemetry: Telemetry;
  lender: Lender;
  notifications: { trigger(): void; consoleUrl(): string };
}

type Shape = z.ZodObject;

type DefaultParams<Path> = Path extends `${string}/:id${string}` ? typeof byId : Shape;

interface Request<Params, Query, Body> {
  params: Params;
  query: Query;
  body: Body;
  caller: Caller;
  /** For a route that is `keyed`. */
  once: Once;
  /** Aborted when the client goes away. */
  signal: AbortSignal;
  http: Context;
}

interface RouteSpec<
  Path extends string,
  Params extends Shape,
  Query extends Shape,
  Body extends Shape,
  Answer,
> extends Partial<Needs> {
  /** The operation's id in OpenAPI, such as `listJobs`. */
  id: string;
  method: 'GET' | 'POST' | 'DELETE';
  path: Path;
  summary: string;
  /** The least role that may call it. By default `viewer` for GET, and `operator` for the rest. */
  role?: Role;
  /** By default `byId`, if the path has an `:id`. */
  params?: Params;
  query?: Query;
  /** For a route that reads its query by itself. */
  documentedQuery?: Shape;
  body?: Body;
  /** In place of the usual limit on the body's size. */
  maxBytes?: number;
  /** It starts work, so it writes through `once` and honours an Idempotency-Key. */
  keyed?: boolean;
  /** In place of `response`: by media type, what each event or line of the stream is. */
  streams?: Record<string, z.ZodType>;
  response?: z.ZodType<Answer>;
  handle(
    api: Api,
    request: Request<z.output<Params>, z.output<Query>, z.output<Body>>,
  ): Promise<NoInfer<Answer> | Response>;
}

export interface Route extends Omit<RouteSpec<string, Shape, Shape, Shape, unknown>, 'handle'> {
  role: Role;
  serve(api: Api, http: Context): Promise<Response>;
}

/** A request wraps the user's JSON in an object and a list. */
const WRAPPING = 2;

const NOTHING = z.object({});
const NO_QUERY = NOTHING.strict();

/** One description of a route gives its validation and its types. */
export function route<
  Path extends string,
  Query extends Shape,
  Body extends Shape,
  Answer,
  Params extends Shape = DefaultParams<Path>,
>(spec: RouteSpec<Path, Params, Query, Body, Answer>): Route {
  const params = (spec.params ?? (spec.path.includes('/:id') ? byId : undefined)) as Params | undefined;
  // A misspelt filter that was passed over would answer another question than the one asked.
  const query = spec.documentedQuery ? undefined : ((spec.query ? spec.query.strict() : NO_QUERY) as Query);
  return {
    ...spec,
    params,
    role: spec.role ?? (spec.method === 'GET' ? 'viewer' : 'operator'),
    async serve(api, http) {
      const text = spec.body ? await http.req.text() : '';
      const body = text.trim() === '' ? {} : await parseJson(text, 'The request', api.tuning, WRAPPING);
      const answer = await spec.handle(api, {
        params: validate(params, http.req.param()),
        query: validate(query, http.req.query()),
        body: validate(spec.body, body),
        caller: http.get('caller'),
        get once() {
          return onceFor(api.store, http, text);
        },
        get signal() {
          return http.req.raw.signal;
        },
        http,
      });
      return answer instanceof Response ? answer : http.json(answer as object);
    },
  };
}

function validate<Schema extends Shape>(schema: Schema | undefined, raw: unknown): z.output<Schema> {
  const parsed = (schema ?? NOTHING).safeParse(raw);
  if (parsed.success) return parsed.data as z.output<Schema>;
  throw new InputError(`${describeIssues(parsed.error, raw, Object.keys(schema?.shape ?? {})).join('; ')}.`);
}
