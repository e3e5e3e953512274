import { expect, it, onTestFinished, vi } from 'vitest';
import type { HoldfastEvent } from '../../src/client/index.js';
import { Progress } from '../../src/server/mcp/progress.js';

it('repeats what a quiet call waits for within 30 s, until it is stopped', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const sent: string[] = [];
  const progress = new Progress(
    (message) => sent.push(message),
    () => {},
  );
  const quietly = () => {
    sent.length = 0;
    vi.advanceTimersByTime(29_000);
    return sent;
  };
  progress.see({
    type: 'approval.opened',
    approval: 'a_1',
    tool: 'Bash',
    summary: 'make',
    reason: 'No rule',
  } as HoldfastEvent);
  expect(quietly()).toEqual([expect.stringContaining('Waiting for a person')]);
  progress.see({ type: 'approval.settled', approval: 'a_1' } as HoldfastEvent);
  progress.see({ type: 'call.started', tool: 'Bash', summary: 'make', turn: 't_1' } as HoldfastEvent);
  expect(quietly()).toEqual(['Running Bash: make (turn t_1)']);
  progress.stop();
  expect(quietly()).toEqual([]);
});
