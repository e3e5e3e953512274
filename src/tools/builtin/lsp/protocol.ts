// The parts of the Language Server Protocol's answers that are read. Its positions count from 0.
import { z } from 'zod';

const position = z.object({ line: z.number(), character: z.number() });
const range = z.object({ start: position });
const location = z.object({ uri: z.string(), range });
const link = z
  .object({ targetUri: z.string(), targetSelectionRange: range })
  .transform(({ targetUri, targetSelectionRange }) => ({ uri: targetUri, range: targetSelectionRange }));

/** Servers answer with null, one item or a list. */
function some<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((raw) => [raw ?? []].flat(), z.array(item));
}

const text = z.union([
  z.string(),
  z
    .object({ value: z.string(), language: z.string().optional() })
    .transform(({ value, language }) => (language ? `\`\`\`${language}\n${value}\n\`\`\`` : value)),
]);

const symbol = z.object({
  name: z.string(),
  kind: z.number(),
  containerName: z.string().nullish(),
  location: z.object({ uri: z.string(), range: range.optional() }).optional(),
  selectionRange: range.optional(),
  get children(): z.ZodOptional<z.ZodNullable<z.ZodArray<typeof symbol>>> {
    return z.array(symbol).nullish();
  },
});

const diagnostic = z.object({
  range,
  message: text,
  severity: z.number().nullish(),
  code: z.union([z.string(), z.number()]).nullish(),
  source: z.string().nullish(),
});

export const initializeAnswer = z.object({ capabilities: z.record(z.string(), z.unknown()) });
export const locationsAnswer = some(z.union([location, link]));
export const hoverAnswer = z.object({ contents: some(text) }).nullish();
export const symbolsAnswer = some(symbol);
export const diagnosticsAnswer = z.object({ items: z.array(diagnostic) });
export const publication = z.object({
  uri: z.string(),
  version: z.number().nullish(),
  diagnostics: z.array(diagnostic),
});

export type Position = z.infer<typeof position>;
export type Location = z.infer<typeof location>;
export type CodeSymbol = z.infer<typeof symbol>;
export type Diagnostic = z.infer<typeof diagnostic>;

export const CLIENT_CAPABILITIES = {
  general: { positionEncodings: ['utf-16'] },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    symbol: {},
    didChangeWatchedFiles: { dynamicRegistration: true },
  },
  textDocument: {
    synchronization: { didSave: true },
    definition: { linkSupport: true },
    references: {},
    hover: { contentFormat: ['markdown', 'plaintext'] },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    publishDiagnostics: { versionSupport: true },
    diagnostic: {},
  },
};

/** Both count from 1. */
export const SEVERITIES = ['error', 'warning', 'information', 'hint'];
export const SYMBOL_KINDS = (
  'file module namespace package class method property field constructor enum interface function variable ' +
  'constant string number boolean array object key null enum-member struct event operator type-parameter'
).split(' ');
