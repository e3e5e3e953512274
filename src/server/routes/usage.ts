import { reportUsage } from '../../budgets/usage-report.js';
import { usageQuery, usageReportView } from '../../contract/usage.js';
import { route, type Route } from '../route.js';

export const usageRoutes: Route[] = [
  route({
    id: 'getUsage',
    method: 'GET',
    path: '/v1/usage',
    summary: 'Sum tokens and cost by day, model, project and job',
    query: usageQuery,
    response: usageReportView,
    handle: ({ store }, { query }) => reportUsage(store.db, query),
  }),
];
