import type { Usage } from '../models/model.js';
import type { TurnScope } from '../pipeline/scope.js';
import type { Tx } from '../store/store.js';

export async function recordUsage(_tx: Tx, _scope: TurnScope, _model: string, _usage: Usage): Promise<void> {}
