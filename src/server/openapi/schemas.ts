// From zod to JSON Schema, with each exported schema as a named component.
import { z } from 'zod';
import * as access from '../schemas/access.js';
import * as approvalGroups from '../schemas/approval-groups.js';
import * as approvals from '../schemas/approvals.js';
import * as audit from '../schemas/audit.js';
import * as events from '../schemas/events.js';
import * as hosts from '../schemas/hosts.js';
import * as jobProgress from '../schemas/job-progress.js';
import * as jobs from '../schemas/jobs.js';
import * as projects from '../schemas/projects.js';
import * as sessionActions from '../schemas/session-actions.js';
import * as sessions from '../schemas/sessions.js';
import * as tasks from '../schemas/tasks.js';
import * as tools from '../schemas/tools.js';
import * as transcript from '../schemas/transcript.js';
import * as turns from '../schemas/turns.js';
import * as webhooks from '../schemas/webhooks.js';
import { errorView } from '../refusal.js';

export type JsonSchema = z.core.JSONSchema.BaseSchema;

const MODULES: object[] = [
  access,
  approvalGroups,
  approvals,
  audit,
  events,
  hosts,
  jobProgress,
  jobs,
  projects,
  sessionActions,
  sessions,
  tasks,
  tools,
  transcript,
  turns,
  webhooks,
  { errorView },
];

/** `turnView` becomes Turn, and the event `turn.started` TurnStartedEvent. */
function componentNames(): Map<unknown, string> {
  const exported = MODULES.flatMap((module) => Object.entries(module))
    .filter(([, schema]) => schema instanceof z.ZodObject || schema instanceof z.ZodUnion)
    .map(([name, schema]): [unknown, string] => [schema, name.replace(/View$/, '')]);
  const types = events.eventView.options.map((it): [unknown, string] => [it, `${it.shape.type.value}.event`]);
  const capitalized = (name: string): string =>
    name.replace(/(?:^|\.)(\w)/g, (_, first: string) => first.toUpperCase());
  return new Map([...exported, ...types].map(([schema, name]) => [schema, capitalized(name)]));
}

export class Components {
  readonly schemas: Record<string, JsonSchema> = {};
  readonly #names = componentNames();
  /** Apart from zod's global one, where a name would also change the schemas that models are shown. */
  readonly #metadata = Object.assign(z.registry<z.GlobalMeta>(), {
    get: (schema: z.core.$ZodType) => {
      const id = this.#names.get(schema);
      return id === undefined ? z.globalRegistry.get(schema) : { ...z.globalRegistry.get(schema), id };
    },
  });

  /** Answers are described as inputs are, which leaves them open to the fields that a later version adds. */
  describe(schema: z.ZodType, io: 'input' | 'output' = 'input'): JsonSchema {
    // Wrapped, so that a named schema is a reference even at the top.
    const converted = z.toJSONSchema(z.array(schema), {
      io,
      metadata: this.#metadata,
      unrepresentable: 'any',
    });
    const { $defs = {}, items } = JSON.parse(
      JSON.stringify(converted).replaceAll('"#/$defs/', '"#/components/schemas/'),
    ) as { $defs?: Record<string, JsonSchema>; items: JsonSchema };
    for (const [name, { id: _, ...definition }] of Object.entries($defs)) this.schemas[name] ??= definition;
    return items;
  }
}
