// The official client, connected to a test service over either transport.
import { Client, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { builtFile } from '../../src/config/installation.js';
import type { TestService } from '../support/service.js';

/** Flags of `holdfast mcp`, or the query of `/mcp`. */
type Choices = Record<string, string>;

type CallOptions = { signal?: AbortSignal; timeout?: number; key?: unknown };

const transports = {
  stdio: async (service: TestService, choices: Choices): Promise<Transport> =>
    new StdioClientTransport({
      command: process.execPath,
      args: [
        builtFile('src/cli/main.js'),
        'mcp',
        ...Object.entries(choices).flatMap(([key, value]) => [`--${key}`, value]),
      ],
      env: service.env as Record<string, string>,
      stderr: 'ignore',
    }),
  async http(service: TestService, choices: Choices): Promise<Transport> {
    const { url, token } = await service.endpoint();
    return new StreamableHTTPClientTransport(
      new URL(`${url}/mcp?${new URLSearchParams(choices).toString()}`),
      {
        requestInit: { headers: { authorization: `Bearer ${token}` } },
      },
    );
  },
};

export const mcpClients =
  (world: { service: TestService }) =>
  async (
    choices: Choices,
    kind: keyof typeof transports = 'http',
    mode: 'auto' | 'legacy' = 'auto',
    name = 'test',
  ) => {
    const client = new Client({ name, version: '1' }, { versionNegotiation: { mode } });
    const transport = await transports[kind](world.service, choices);
    await client.connect(transport);
    onTestFinished(() => client.close());
    const heard: string[] = [];
    const call = async (
      tool: string,
      input: Record<string, unknown>,
      { key, ...options }: CallOptions = {},
    ) => {
      const result = await client.callTool(
        { name: tool, arguments: input, _meta: { 'holdfast/idempotencyKey': key } },
        { ...options, onprogress: ({ message = '' }) => void heard.push(message) },
      );
      const text = result.content.map((block) => (block.type === 'text' ? block.text : '')).join('\n');
      return { ...result, text };
    };
    return {
      client,
      transport,
      call,
      /** Lets the SDK's own timeout end the call, again and again, until the call has got as far as `sign`. */
      async timeOut(tool: string, input: Record<string, unknown>, sign: RegExp) {
        heard.length = 0;
        for (let timeout = 100; !sign.test(heard.join('\n')); timeout *= 1.5)
          await expect(call(tool, input, { timeout })).rejects.toThrow('timed out');
        heard.length = 0;
      },
      json: async <T>(tool: string, input: Record<string, unknown>) =>
        JSON.parse((await call(tool, input)).text) as T,
      names: async () => (await client.listTools()).tools.map((tool) => tool.name),
      hears: (pattern: RegExp) => expect.poll(() => heard.join('\n')).toMatch(pattern),
    };
  };
