// The AI SDK shows a tool only its own call, and does so before the response has ended. This reads the whole of it.
import { wrapLanguageModel, type LanguageModel, type LanguageModelMiddleware } from 'ai';

type Generated = Awaited<ReturnType<NonNullable<LanguageModelMiddleware['wrapGenerate']>>>;
type Streamed = Awaited<ReturnType<NonNullable<LanguageModelMiddleware['wrapStream']>>>['stream'];

export interface WholeResponse {
  calls: Extract<Generated['content'][number], { type: 'tool-call' }>[];
  /** False if it failed or was cut off. The SDK then runs none of its calls. */
  isComplete: boolean;
}

/** `onResponse` is called before the SDK sees any call of that response. */
export function watchResponses(
  model: LanguageModel,
  onResponse: (response: Promise<WholeResponse>) => void,
): LanguageModel {
  if (typeof model === 'string' || model.specificationVersion !== 'v3') return model;
  const middleware: LanguageModelMiddleware = {
    specificationVersion: 'v3',
    async wrapGenerate({ doGenerate }) {
      const result = await doGenerate();
      const calls = result.content.filter((part) => part.type === 'tool-call');
      onResponse(Promise.resolve({ calls, isComplete: isComplete(result.finishReason) }));
      return result;
    },
    async wrapStream({ doStream }) {
      const result = await doStream();
      const [stream, copy] = result.stream.tee();
      // The SDK's own branch reports the error.
      onResponse(readToEnd(copy).catch(() => ({ calls: [], isComplete: false })));
      return { ...result, stream };
    },
  };
  return wrapLanguageModel({ model, middleware });
}

async function readToEnd(stream: Streamed): Promise<WholeResponse> {
  const response: WholeResponse = { calls: [], isComplete: false };
  for await (const part of stream) {
    if (part.type === 'tool-call') response.calls.push(part);
    else if (part.type === 'finish') response.isComplete = isComplete(part.finishReason);
  }
  return response;
}

function isComplete({ unified }: Generated['finishReason']): boolean {
  return unified === 'stop' || unified === 'tool-calls';
}
