import type { Endpoint } from '../endpoint.js';

/** OpenAI's models that have vision, which its PDF input needs. */
const SEES = /^(?:ft:)?(?:gpt-(?:4o|4\.\d|[5-9]|[1-2]\d)|o\d)/;
const IS_BLIND = /^o[13]-mini/;

/**
 * Whether this model, reached this way, is known to take a PDF as it is. Compatible servers mostly refuse one, even
 * for a model that could read it, so a wrong yes would cost more than a wrong no, which only loses the pictures.
 */
export function takesPdf({ client, api, official }: Endpoint, name: string): boolean {
  if (client === 'gemini') return /^(?:models\/)?gemini-/.test(name);
  if (client === 'anthropic') return name.includes('claude-');
  if (client !== 'openai' && client !== 'azure') return true;
  const isOpenAisOwn = api === 'responses' || (official && (client === 'openai' || api === undefined));
  return isOpenAisOwn && SEES.test(name) && !IS_BLIND.test(name);
}
