import { describe, expect, it } from 'vitest';
import { InputError } from '../../src/errors/input-error.js';
import { askInTurn } from '../../src/hosts/place.js';
import type { Service } from '../../src/runtime/service.js';

const api = { host: 'api' } as Service;
const hosts = (openTurns: Record<string, number>) =>
  Object.entries(openTurns).map(([id, openTurns]) => ({ id, name: id, openTurns }));
const place = (openTurns: Record<string, number>) => askInTurn(api, hosts(openTurns), async (host) => host);

describe('placing sessions on a pool', () => {
  it('levels the hosts with requests that come before any of their turns is stored', async () => {
    const placed = await Promise.all(Array.from({ length: 21 }, () => place({ a: 0, b: 3, c: 6 })));
    expect(['a', 'b', 'c'].map((id) => placed.filter((host) => host === id).length)).toEqual([10, 7, 4]);
  });

  it('no longer counts a request that was answered or refused', async () => {
    const refuse = () => Promise.reject(new InputError('No such directory.'));
    for (let round = 0; round < 3; round += 1) {
      await expect(askInTurn(api, hosts({ a: 0 }), refuse)).rejects.toThrow('On a: No such directory.');
      expect(await place({ a: 0, b: 1 })).toBe('a');
    }
  });
});
