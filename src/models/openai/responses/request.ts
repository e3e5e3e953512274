import type { OpenAI } from 'openai';
import { wellFormed } from '../../../text/json.js';
import type { AssistantBlock } from '../../messages.js';
import type { ModelRequest } from '../../model.js';
import { callsOf, nativeOf, type Exchange, type Said } from '../../request/exchange.js';
import { carryImages } from '../../request/result-images.js';
import { repairTools } from '../../request/tools.js';
import { createTranslator } from '../../request/transcript.js';
import { imageUrl, MAX_NAME_LENGTH, pdfFile, resultText } from '../shown.js';

type Item = OpenAI.Responses.ResponseInputItem;

const MIN_OUTPUT_TOKENS = 16;

const translateTranscript = createTranslator(MAX_NAME_LENGTH, translate);

export function writeResponsesRequest(
  name: string,
  request: ModelRequest,
): OpenAI.Responses.ResponseCreateParamsStreaming {
  const effort = request.thinking === 'off' ? 'none' : request.effort;
  // Strict mode, which is the default here, would make every optional field a required one.
  const tools = repairTools(request.tools, MAX_NAME_LENGTH).map(({ input_schema, ...tool }) => ({
    type: 'function' as const,
    ...tool,
    parameters: input_schema,
    strict: false,
  }));
  return {
    model: name,
    stream: true,
    // The transcript is Holdfast's to keep, so reasoning comes back encrypted and is sent again with each request.
    store: false,
    include: request.neverThinks ? undefined : ['reasoning.encrypted_content'],
    max_output_tokens: Math.max(request.maxOutputTokens, MIN_OUTPUT_TOKENS),
    reasoning: effort && { effort },
    instructions: /\S/.test(request.system) ? request.system.toWellFormed() : undefined,
    tools: tools.length > 0 ? tools : undefined,
    input: translateTranscript(request.messages, request.model).flat(),
  };
}

function translate({ assistant = [], results, said }: Exchange, model: string): Item[] {
  const shown = [...results.flatMap(carryImages), ...said];
  return [
    ...(replay(assistant, model) ?? assistant.flatMap(translateBlock)),
    ...results.map((result): Item => ({
      type: 'function_call_output',
      call_id: result.tool_use_id,
      output: resultText(result),
    })),
    ...(shown.length > 0 ? [{ role: 'user' as const, content: shown.map(translatePart) }] : []),
  ];
}

/** The model's own items, as it sent them. Only a call's id differs, if Holdfast had to give it another. */
function replay(blocks: AssistantBlock[], model: string): Item[] | undefined {
  const ids = callsOf({ content: blocks }).map(({ id }) => id);
  return (nativeOf(blocks, 'responses', model) as Item[] | undefined)?.map((item) =>
    item.type === 'function_call' ? { ...item, call_id: ids.shift() ?? item.call_id } : item,
  );
}

function translateBlock(block: AssistantBlock): Item[] {
  if (block.type === 'text') return [{ role: 'assistant', content: block.text }];
  if (block.type !== 'tool_use') return [];
  const { id, name, input } = block;
  return [
    { type: 'function_call', call_id: id, name, arguments: JSON.stringify(wellFormed(input as object)) },
  ];
}

function translatePart(block: Said): OpenAI.Responses.ResponseInputContent {
  if (block.type === 'pdf') return { type: 'input_file', ...pdfFile(block) };
  if (block.type === 'text') return { type: 'input_text', text: block.text };
  return { type: 'input_image', image_url: imageUrl(block), detail: 'auto' };
}
