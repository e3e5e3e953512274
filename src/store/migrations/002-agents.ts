import type { Db } from '../store.js';

export async function createAgents(_db: Db): Promise<void> {}
