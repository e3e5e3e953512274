// How a model is shown an attachment: always under its name, and never as the user's own words.
import type { AttachmentBlock } from '../attachments.js';
import type { ImageBlock, TextBlock } from '../messages.js';

export interface PdfBlock {
  type: 'pdf';
  name: string;
  /** Base64. */
  data: string;
}

export function showAttachment({
  name,
  kind,
  content,
}: AttachmentBlock): (TextBlock | ImageBlock | PdfBlock)[] {
  const quoted = JSON.stringify(name);
  const say = (text: string): TextBlock => ({ type: 'text', text });
  if (!content) return [say(`[The attached file ${quoted} is not available.]`)];
  switch (content.form) {
    case 'reference':
      return [say(`[The attached file ${quoted} was set aside to save room. Read it at ${content.path}]`)];
    case 'image': {
      const { mediaType: media_type, data, notice = '' } = content;
      const label = `Attached image ${quoted}: ${notice}`.trim();
      return [say(label), { type: 'image', source: { type: 'base64', media_type, data } }];
    }
    case 'pdf':
      return [say(`Attached PDF ${quoted}:`), { type: 'pdf', name, data: content.data }];
    case 'text': {
      const remark =
        kind === 'pdf' ? ' note="Only the text of this PDF, without its pictures or layout"' : '';
      // Otherwise a file could close its own tag, and go on as the user.
      const body = content.text.replace(/<(?=\/attachment)/gi, '<\\');
      return [say(`<attachment name=${quoted}${remark}>\n${body}\n</attachment>`)];
    }
  }
}
