import type { Route } from '../route.js';

export const sessionActionRoutes: Route[] = [];
