// The AI SDK's providers for Chat Completions send a result's image as text: its base64, which can fill the window.
import { wrapLanguageModel, type LanguageModel, type LanguageModelMiddleware } from 'ai';
import { NO_IMAGE } from './call.js';

type Params = Awaited<ReturnType<NonNullable<LanguageModelMiddleware['transformParams']>>>;
type Message = Params['prompt'][number];

export function withImagesItTakes(model: LanguageModel): LanguageModel {
  if (typeof model === 'string' || model.specificationVersion !== 'v3') return model;
  // Gemini on Vertex is `google.vertex.chat`, and has an API of its own.
  if (!model.provider.endsWith('.chat') || model.provider.startsWith('google.')) return model;
  const middleware: LanguageModelMiddleware = {
    specificationVersion: 'v3',
    transformParams: ({ params }) => Promise.resolve({ ...params, prompt: params.prompt.map(withoutImages) }),
  };
  return wrapLanguageModel({ model, middleware });
}

function withoutImages(message: Message): Message {
  if (message.role !== 'tool') return message;
  const content = message.content.map((part) => {
    if (part.type !== 'tool-result' || part.output.type !== 'content') return part;
    const value = part.output.value.map((block) => (block.type === 'image-data' ? NO_IMAGE : block));
    return { ...part, output: { ...part.output, value } };
  });
  return { ...message, content };
}
