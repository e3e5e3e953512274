import { z } from 'zod';
import { osText } from '../../files/paths.js';
import { lenientObject } from '../../lenient.js';

const operation = z.enum([
  'definition',
  'references',
  'hover',
  'document_symbols',
  'workspace_symbols',
  'diagnostics',
]);
const ordinal = z.number().int().positive();

export const lspInput = lenientObject({
  operation,
  file_path: osText
    .min(1)
    .describe('For workspace_symbols, any file of the project in the language to search.'),
  line: ordinal.optional().describe('From 1, as Read shows it. For definition, references and hover.'),
  symbol: z.string().min(1).optional().describe('The name on that line to ask about. Or give `character`.'),
  character: ordinal.optional().describe('The column, from 1. A tab counts as one.'),
  query: z.string().optional().describe('For workspace_symbols: a name, or part of one.'),
});

export const lspOutput = z.object({
  operation,
  filePath: z.string(),
  result: z.string(),
  resultCount: z.number(),
});

export type LspInput = z.infer<typeof lspInput>;
export type LspOutput = z.infer<typeof lspOutput>;

export function needsPosition({ operation }: LspInput): boolean {
  return operation === 'definition' || operation === 'references' || operation === 'hover';
}
