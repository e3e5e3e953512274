// A hook of type `agent` is a read-only sub-agent, which nobody is asked for and which sets off no hooks.
import type { AgentType } from '../config/turn-settings.js';
import { explorer } from '../definitions/agents/builtin-types.js';
import type { HookHost } from '../hooks/contract.js';
import { awaitEnd } from '../lifecycle/agents/await-end.js';
import { spawnAgent } from '../lifecycle/agents/spawn.js';
import { cancelTurn } from '../lifecycle/cancel.js';
import type { TurnScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { fromJson } from '../store/json.js';
import { getTurn } from '../store/turns.js';

const checker: AgentType = {
  ...explorer,
  name: 'hook',
  instructions: 'You check a condition for a hook, by searching and reading. You can change nothing.',
  mode: 'dontAsk',
};

/** A retry of the firing finds the same agent, and the same deadline. */
export function hookAgents(
  { store }: Service,
  scope: TurnScope,
  firing: { key: string; event: string; signal: AbortSignal },
): HookHost['runAgent'] {
  return async ({ key, prompt, model, timeoutMs }) => {
    const { turn: id } = await store.write(
      (tx) =>
        spawnAgent(tx, {
          key: `${firing.key}.${key}`,
          parentTurn: scope.turn.id,
          type: checker,
          description: firing.event,
          prompt,
          model,
          reports: 'silent',
          withoutHooks: true,
        }),
      { session: scope.session.id },
    );
    const left = (await getTurn(store.db, id)).createdAt + timeoutMs - Date.now();
    const turn = await awaitEnd(store, id, { timeoutMs: Math.max(0, left), signal: firing.signal });
    if (turn?.status === 'completed') return fromJson(turn.state).text ?? '';
    if (turn) throw new Error(`its agent did not finish: ${fromJson(turn.ending)?.error}`);
    await store.write(async (tx) => cancelTurn(tx, await getTurn(tx.db, id), 'its hook has stopped waiting'));
    throw new Error(`it timed out after ${timeoutMs / 1000} s`);
  };
}
