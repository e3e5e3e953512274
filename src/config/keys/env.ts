import { z } from 'zod';
import { ifTrusted, type Layer } from '../layer.js';

const RESERVED = /^((ANTHROPIC|OPENAI)_(API_KEY|AUTH_TOKEN|BASE_URL)|HOLDFAST_(TOKEN|DATABASE_URL))$/;

const value = z
  .union([z.string(), z.number(), z.boolean()], 'expected a string')
  .transform(String)
  .refine((text) => !text.includes('\0'), 'a variable cannot hold a NUL character');

export function readEnv(layers: readonly Layer[]): Record<string, string> {
  return Object.fromEntries(layers.toReversed().flatMap(variablesOf));
}

function variablesOf(layer: Layer): [string, string][] {
  const env = ifTrusted(layer, layer.root.get('env'));
  return env.keys().flatMap((name): [string, string][] => {
    const field = env.get(name);
    const problem = whyRefused(name);
    if (problem) field.note(`${field.name} is ignored: ${problem}.`);
    const text = problem ? undefined : field.read(value);
    return text === undefined ? [] : [[name, text]];
  });
}

function whyRefused(name: string): string | undefined {
  if (RESERVED.test(name)) return "keys and model addresses come only from the service's own environment";
  if (name === '' || name.includes('=') || name.includes('\0')) return 'that is not a name for a variable';
  return undefined;
}
