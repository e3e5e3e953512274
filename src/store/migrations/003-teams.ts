import type { Db } from '../store.js';

export async function createTeams(_db: Db): Promise<void> {}
