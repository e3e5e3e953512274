import type { VNode } from 'preact';
import { useResource } from '../../data/resource.js';
import { Pager, usePaging } from '../../ui/pager.js';
import { Empty, Loaded } from '../../ui/states.js';
import { ArtifactRow } from './artifact-row.js';

const PAGE = 50;

export function Artifacts({ session: { id } }: { session: { id: string } }): VNode {
  const paging = usePaging('artifacts');
  const { after } = paging;
  const page = useResource(
    (client) => client.artifacts.page({ session: id, limit: PAGE, after }),
    [id, after],
    {
      refreshOn: ({ type }) => type === 'artifact.added',
    },
  );
  return (
    <Loaded resource={page}>
      {({ artifacts, next }) =>
        artifacts.length === 0 && after === undefined ? (
          <Empty icon="sessions" title="No artifacts">
            Reports and files that the session and its agents attach are shown here.
          </Empty>
        ) : (
          <div class="card">
            <ul class="rows plain-list">
              {artifacts.map((artifact, index) => (
                <ArtifactRow
                  key={artifact.id}
                  artifact={artifact}
                  isBelow={artifact.session !== id}
                  startsOpen={index === 0}
                />
              ))}
            </ul>
            <Pager paging={paging} next={next} words={['Newer', 'Older']} />
          </div>
        )
      }
    </Loaded>
  );
}
