import type { Route } from '../route.js';

export const taskRoutes: Route[] = [];
