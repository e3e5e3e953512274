import type { VNode } from 'preact';
import type { AttachmentSummary } from '../../src/client/index.js';
import { countOf } from '../../src/text/count.js';
import { useAction } from '../data/action.js';
import { useResource } from '../data/resource.js';
import { Button } from '../ui/button.js';
import { saveFile } from '../ui/save-file.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Picture } from './artifacts/picture.js';

interface Props {
  session: string;
  attachment: AttachmentSummary;
}

export function AttachmentRow({ session, attachment }: Props): VNode {
  const { id, name, kind, bytes, pages } = attachment;
  const { busy, run } = useAction();
  const download = (): void =>
    run(async (client) => saveFile(name, (await client.sessions.attachment(session, id)).content));
  return (
    <div class="attachment">
      <div class="attachment-head">
        <span class="ellipsis">
          <Text value={name} />
        </span>
        <span class="muted small">
          {pages === undefined ? countOf(bytes, 'byte') : countOf(pages, 'page')}
        </span>
        <Button disabled={busy} label={`Download ${name}`} onClick={download}>
          Download
        </Button>
      </div>
      {kind === 'image' && <AttachedImage session={session} attachment={attachment} />}
    </div>
  );
}

function AttachedImage({ session, attachment: { id, name } }: Props): VNode {
  const resource = useResource((client) => client.sessions.attachment(session, id), [session, id]);
  return <Loaded resource={resource}>{({ content }) => <Picture content={content} label={name} />}</Loaded>;
}
