import type { Db } from '../store.js';

export async function createModels(_db: Db): Promise<void> {}
