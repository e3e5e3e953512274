import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ArtifactSummary, HoldfastClient } from '../../../src/client/index.js';
import { countOf } from '../../../src/text/count.js';
import { useAction } from '../../data/action.js';
import { useResource } from '../../data/resource.js';
import { linkTo } from '../../shell/route.js';
import { Notice } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Icon } from '../../ui/icon.js';
import { Markdown } from '../../ui/markdown.js';
import { saveFile } from '../../ui/save-file.js';
import { Loaded } from '../../ui/states.js';
import { Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { Picture } from './picture.js';

const SHOWN_BYTES = 200_000;

interface Props {
  artifact: ArtifactSummary;
  /** It is of a sub-agent of the session that is shown. */
  isBelow: boolean;
  startsOpen: boolean;
}

export function ArtifactRow({ artifact, isBelow, startsOpen }: Props): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const { busy, run } = useAction();
  const { name, title, kind, bytes, session } = artifact;
  return (
    <li class="task">
      <div class="task-head">
        <button type="button" class="call-head" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <Icon name="right" />
          <span class="call-name ellipsis">
            <Text value={title ? `${title} (${name})` : name} />
          </span>
          <span class="call-took muted small">
            <Time at={artifact.createdAt} />
          </span>
        </button>
        <Button
          disabled={busy}
          label={`Download ${name}`}
          onClick={() => run((client) => download(client, artifact))}
        >
          Download
        </Button>
      </div>
      {isOpen && (
        <>
          <p class="muted small">
            {countOf(bytes, 'byte')}
            {isBelow && (
              <>
                , from{' '}
                <a class="underlined" href={linkTo('sessions', session)}>
                  <Text value={session} />
                </a>
              </>
            )}
            .{artifact.masked && ' Secrets in it were replaced by asterisks.'}
            {kind === 'file' && ' A file of this kind is not shown here.'}
          </p>
          {kind !== 'file' && <Content artifact={artifact} />}
        </>
      )}
    </li>
  );
}

function Content({ artifact: { id, kind, name, title } }: { artifact: ArtifactSummary }): VNode {
  const resource = useResource((client) => client.artifacts.get(id), [id]);
  return (
    <Loaded resource={resource}>
      {({ content }) =>
        kind === 'image' ? (
          <Picture content={content} label={title ?? name} />
        ) : (
          <>
            {content.length > SHOWN_BYTES && (
              <Notice tone="warning">This is only its start. Download it to read the rest.</Notice>
            )}
            <Markdown value={new TextDecoder().decode(content.subarray(0, SHOWN_BYTES), { stream: true })} />
          </>
        )
      }
    </Loaded>
  );
}

async function download(client: HoldfastClient, { id, name }: ArtifactSummary): Promise<void> {
  saveFile(name, (await client.artifacts.get(id)).content);
}
