// What a model gets of the attachments in its conversation, and what a person is told where that is not all.
import { nameAll, type AttachmentBlock } from '../../models/attachments.js';
import { attachmentsIn, type Message } from '../../models/messages.js';
import { tokensIn } from '../../models/tokens.js';
import type { Target } from '../../runtime/models.js';
import type { Entry } from '../../store/transcript.js';

export function withPdfsAsText(message: Message): Message {
  if (message.role !== 'user' || attachmentsIn(message).length === 0) return message;
  const content = message.content.map((block) => {
    if (block.type !== 'attachment' || block.content?.form !== 'pdf') return block;
    const { text } = block.content;
    return { ...block, tokens: tokensIn(text), content: { form: 'text', text } as const };
  });
  return { role: 'user', content };
}

/** Those that have not been set aside. */
export function shownAttachments(entries: readonly Entry[]): AttachmentBlock[] {
  return entries
    .flatMap(({ message }) => attachmentsIn(message))
    .filter(({ content }) => content?.form !== 'reference');
}

/** Those that came after the model's latest response. */
function unseenAttachments(entries: readonly Entry[]): AttachmentBlock[] {
  return shownAttachments(
    entries.slice(entries.findLastIndex(({ message }) => message.role === 'assistant') + 1),
  );
}

/** About the files that this model is about to be sent for the first time. */
export function describeLosses(entries: readonly Entry[], { model, endpoint }: Target): string[] {
  return unseenAttachments(entries).flatMap(({ name, kind, content }) => {
    const quoted = JSON.stringify(name);
    if (kind === 'pdf' && content?.form === 'text')
      return `${model} is not known to read PDFs, so it gets only the text of ${quoted}. If it does, set readsPdf in modelTraits.`;
    if (content?.form !== 'image') return [];
    if (endpoint.client === 'gemini' && content.mediaType === 'image/gif')
      return `${model} takes no GIF, so ${quoted} is left out. Convert it to PNG.`;
    return content.notice ? `${quoted}: ${content.notice.slice(1, -1)}` : [];
  });
}

/** If a reduction takes away files that the model has yet to see. */
export function describeSetAside(before: readonly Entry[], after: readonly Entry[]): string | undefined {
  const left = new Set(unseenAttachments(after).map(({ id }) => id));
  const gone = unseenAttachments(before).filter(({ id }) => !left.has(id));
  if (gone.length === 0) return undefined;
  return `The model's window has no room for ${nameAll(gone)}. It gets a path instead, and needs Read to open it.`;
}
