// What a model reads of a call to a client tool.
import type { ToolErrorKind } from '../../errors/tool-error.js';
import type { ResultContent } from '../../models/messages.js';
import type { ClientTool } from '../../store/tables/client-calls.js';
import { fitImage } from '../../tools/files/image.js';

type Blocks = Exclude<ResultContent, string>;

export function endedWithoutResult(
  { name, timeoutMs }: ClientTool,
  { wasClaimed, cancelledFor }: { wasClaimed: boolean; cancelledFor?: string },
): { content: string; errorKind: ToolErrorKind } {
  const time = `${timeoutMs / 1000} s`;
  if (wasClaimed) {
    const cause = cancelledFor ?? `no result came within ${time}`;
    const content = `The call was interrupted: the program that runs ${name} had claimed it, and ${cause}. Its outcome is unknown. Check whether it took effect before you repeat it.`;
    return { content, errorKind: 'interrupted' };
  }
  if (cancelledFor !== undefined)
    return { content: `The call was cancelled before it ran: ${cancelledFor}.`, errorKind: 'cancelled' };
  const content = `The call did not run: the program that runs ${name} did not claim it within ${time}. That program may be down. Go on without it, or tell the user.`;
  return { content, errorKind: 'timeout' };
}

/** One broken image, or one empty block, in a transcript would make every later request to the model fail. */
export async function forModels(content: ResultContent): Promise<ResultContent> {
  if (typeof content === 'string') return content;
  const blocks: Blocks = [];
  for (const block of content) {
    if (block.type === 'image') blocks.push(...(await fitted(block.source.data)));
    else if (block.text.trim() !== '') blocks.push(block);
  }
  return blocks.length > 0 ? blocks : '';
}

async function fitted(base64: string): Promise<Blocks> {
  const image = await fitImage(Buffer.from(base64, 'base64'));
  if (!image) return [{ type: 'text', text: '[An image is left out: it could not be decoded.]' }];
  return image.notice ? [image.block, { type: 'text', text: image.notice }] : [image.block];
}
