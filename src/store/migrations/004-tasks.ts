import type { Db } from '../store.js';

export async function createTasks(_db: Db): Promise<void> {}
