import { z } from 'zod';
import { METRICS_TYPE } from '../../telemetry/telemetry.js';
import { route, type Route } from '../route.js';

export const metricsRoutes: Route[] = [
  route({
    id: 'getMetrics',
    method: 'GET',
    path: '/metrics',
    summary: "The state of the service, and this process's counters, in Prometheus's text format",
    streams: { 'text/plain': z.string() },
    handle: async ({ telemetry }) =>
      new Response(await telemetry.metrics(), { headers: { 'content-type': METRICS_TYPE } }),
  }),
];
