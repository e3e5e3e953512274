// What a model can take. Settings beat the provider's own listing, which beats the catalogue and the model's family.
import type { Options } from '../../config/options.js';
import { listModels } from '../connect.js';
import type { Endpoint } from '../endpoint.js';
import { parseModelName } from '../model-name.js';
import { catalogEntry, knownAs } from './entries.js';
import { familyTraits, type Traits } from './families.js';
import { takesPdf } from './pdf.js';

export interface ModelTraits extends Traits {
  window: number;
  /** What a response may have at first. */
  outputTokens: number;
  /** What it may have after it has been cut off. */
  mostOutputTokens: number;
  /** Otherwise it gets the text of an attached PDF. */
  readsPdf: boolean;
}

const UNKNOWN = { window: 200_000, outputTokens: 16_000, mostOutputTokens: 64_000 };
/** Room for a long edit after long thinking. A budget has to reserve all of it for each request. */
const USUAL_OUTPUT_TOKENS = 32_000;

export async function traitsOf(endpoint: Endpoint, options: Options, model: string): Promise<ModelTraits> {
  const { sameAs: _sameAs, readsPdf, ...chosen } = options.modelTraits?.[model] ?? {};
  const known = parseModelName(knownAs(options, model)).name;
  const family = familyTraits(known);
  const sources = [chosen, await listedTraits(endpoint, model), family];
  const first = <Name extends keyof Traits>(name: Name): Traits[Name] =>
    sources.map((source: Traits) => source[name]).find((value) => value !== undefined);
  const { contextWindow = {} } = options;
  const windows: Partial<Record<string, number>> =
    typeof contextWindow === 'number' ? { [model]: contextWindow } : contextWindow;
  const outputLimit = first('outputLimit');
  const usual = outputLimit === undefined ? UNKNOWN.outputTokens : USUAL_OUTPUT_TOKENS;
  const outputTokens = Math.min(options.maxOutputTokens ?? usual, outputLimit ?? Infinity);
  return {
    window:
      windows[model] ??
      first('window') ??
      catalogEntry(options, model)?.window ??
      windows.default ??
      UNKNOWN.window,
    outputLimit,
    outputTokens,
    mostOutputTokens: outputLimit ?? Math.max(outputTokens, UNKNOWN.mostOutputTokens),
    thinking: first('thinking'),
    efforts: first('efforts'),
    readsPdf: readsPdf ?? takesPdf(endpoint, known),
  };
}

async function listedTraits(endpoint: Endpoint, model: string): Promise<Traits> {
  const { name } = parseModelName(model);
  // OpenAI's and Azure's listings have nothing but names.
  if (endpoint.official && (endpoint.client === 'openai' || endpoint.client === 'azure')) return {};
  const listed = await listModels(endpoint);
  return listed.find((entry) => entry.name === name || entry.name.replace(/-\d{8}$/, '') === name) ?? {};
}
