// Each schema that the contract exports is a named component of the document.
import { z } from 'zod';
import type { ZodOpenApiOverride } from 'zod-openapi';
import * as access from '../../contract/access.js';
import * as approvals from '../../contract/approvals.js';
import * as audit from '../../contract/audit.js';
import * as clientTools from '../../contract/client-tools.js';
import * as hosts from '../../contract/hosts.js';
import * as jobs from '../../contract/jobs.js';
import * as outsideEvents from '../../contract/outside-events.js';
import * as projects from '../../contract/projects.js';
import * as sessionActions from '../../contract/session-actions.js';
import * as sessions from '../../contract/sessions.js';
import * as tasks from '../../contract/tasks.js';
import * as tools from '../../contract/tools.js';
import * as transcript from '../../contract/transcript.js';
import * as turns from '../../contract/turns.js';
import * as usage from '../../contract/usage.js';
import * as webhooks from '../../contract/webhooks.js';
import * as events from '../../store/tables/events.js';
import { errorView } from '../refusal.js';

const MODULES: object[] = [
  access,
  approvals,
  audit,
  clientTools,
  events,
  hosts,
  jobs,
  outsideEvents,
  projects,
  sessionActions,
  sessions,
  tasks,
  tools,
  transcript,
  turns,
  usage,
  webhooks,
  { errorView },
];

/** `turnView` becomes Turn, and the event `turn.started` TurnStartedEvent. */
export function namedSchemas(): Record<string, z.ZodType> {
  const exported = MODULES.flatMap((module) => Object.entries(module))
    .filter(([, schema]) => schema instanceof z.ZodObject || schema instanceof z.ZodUnion)
    // A query is described as parameters.
    .filter(([name]) => !name.endsWith('Query'))
    .map(([name, schema]): [z.ZodType, string] => [schema, name.replace(/View$/, '')]);
  const types = events.eventView.options.map((it): [z.ZodType, string] => [
    it,
    `${it.shape.type.value}.event`,
  ]);
  const capitalized = (name: string): string =>
    name.replace(/(?:^|\.)(\w)/g, (_, first: string) => first.toUpperCase());
  const names = new Map([...exported, ...types]);
  return Object.fromEntries([...names].map(([schema, name]) => [capitalized(name), schema]));
}

export const adjustSchema: ZodOpenApiOverride = ({ zodSchema, jsonSchema, io }) => {
  // Answers are described as inputs are, which leaves them open to the fields that a later version adds.
  if (io === 'output' && zodSchema instanceof z.ZodObject) {
    if (!zodSchema.def.catchall) delete jsonSchema.additionalProperties;
    jsonSchema.required &&= jsonSchema.required.filter(
      (key) => !(zodSchema.shape[key] instanceof z.ZodDefault),
    );
  }
  // A query is all text, so a switch in it is described by what it is read as.
  if (zodSchema instanceof z.ZodDefault && typeof zodSchema.def.defaultValue === 'boolean')
    Object.assign(jsonSchema, { type: 'boolean', default: zodSchema.def.defaultValue });
};
