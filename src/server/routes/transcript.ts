import { z } from 'zod';
import { attachmentView } from '../../contract/attachments.js';
import { byId, name, next, pageBy, paged } from '../../contract/basics.js';
import { callDetail, callSummary, transcriptPage, type CallSummary } from '../../contract/transcript.js';
import { bytesOf, mediaTypeOf } from '../../models/attachments.js';
import { findAttachment } from '../../store/attachments.js';
import { findCall } from '../../store/calls.js';
import { found } from '../../store/errors.js';
import { fromJson } from '../../store/json.js';
import { callsPage } from '../../store/lists.js';
import { findSession } from '../../store/sessions.js';
import { findTurnOfCall } from '../../store/turn-lookups.js';
import { route, type Route } from '../route.js';
import { viewCalls } from '../sessions/calls.js';
import { readPage, viewAttachment } from '../sessions/transcript.js';

const position = z.coerce.number().int().min(0).optional();

export const transcriptRoutes: Route[] = [
  route({
    id: 'readTranscript',
    method: 'GET',
    path: '/v1/sessions/:id/transcript',
    summary: "Read a page of a session's transcript; by default, its end",
    agents: 'session',
    query: z.object({
      limit: z.coerce.number().int().min(1).max(200).default(60).describe('How many positions to cover'),
      from: position.describe('Read forwards from this position'),
      before: position.describe('Read backwards from this position'),
    }),
    response: transcriptPage,
    async handle({ store: { db } }, { params: { id }, query }) {
      found(await findSession(db, id), 'session', id);
      return readPage(db, id, query);
    },
  }),
  route({
    id: 'listCalls',
    method: 'GET',
    path: '/v1/sessions/:id/calls',
    summary: "List a session's calls with their times, the latest first",
    agents: 'session',
    query: z.object(pageBy(/^\d{1,15}\.\d{1,15}\.\d{1,15}$/)),
    response: z.object({ calls: z.array(callSummary), next }),
    async handle({ store: { db } }, { params: { id }, query: { limit, after } }) {
      found(await findSession(db, id), 'session', id);
      const fetched = await callsPage(db, id, { limit, after });
      const { rows, ...more } = paged(fetched, limit, (it) => `${it.turnPosition}.${it.step}.${it.position}`);
      return { calls: await viewCalls(db, rows), ...more };
    },
  }),
  route({
    id: 'getCall',
    method: 'GET',
    path: '/v1/sessions/:id/calls/:key',
    summary: 'Get a call with its whole input and result',
    agents: 'session',
    params: byId.extend({ key: name }),
    response: callDetail,
    async handle({ store: { db } }, { params: { id, key } }) {
      const turn = await findTurnOfCall(db, key, id);
      const call = found(turn && (await findCall(db, key)), 'call', key);
      const [view] = (await viewCalls(db, [call])) as [CallSummary];
      return { ...view, input: fromJson(call.input).input, content: fromJson(call.result)?.content };
    },
  }),
  route({
    id: 'getAttachment',
    method: 'GET',
    path: '/v1/sessions/:id/attachments/:key',
    summary: 'Get a file that was attached to a message, by its id',
    agents: 'session',
    params: byId.extend({ key: name }),
    response: attachmentView,
    async handle({ store: { db } }, { params: { id, key } }) {
      const { head, content } = found(await findAttachment(db, id, key), 'attachment', key);
      return {
        ...viewAttachment(head),
        mediaType: mediaTypeOf(content),
        data: Buffer.from(bytesOf(content)).toString('base64'),
      };
    },
  }),
];
