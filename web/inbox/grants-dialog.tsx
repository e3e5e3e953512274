import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { GrantView } from '../../src/client/index.js';
import { useAction } from '../data/action.js';
import { messageOf } from '../data/client.js';
import { useMe } from '../data/identity.js';
import { useResource } from '../data/resource.js';
import { linkTo } from '../shell/route.js';
import { Badge, Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';

/** Events do not refresh the list, and a revoked grant keeps its row, so that no other moves under the pointer. */
export function GrantsDialog({ onClose }: { onClose: () => void }): VNode {
  const grants = useResource((client) => client.grants.list(), []);
  return (
    <Dialog title="Grants" onClose={onClose}>
      <p class="muted">
        Each allows calls of one session and its sub-agents. Revoking one does not remove a rule that was
        saved to settings.
      </p>
      <Loaded resource={grants}>
        {(all) =>
          all.length === 0 ? (
            <Notice>No grant is in force.</Notice>
          ) : (
            <ul class="plain-list">
              {all.map((grant) => (
                <Row key={grant.id} grant={grant} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Dialog>
  );
}

function Row({ grant: { id, rule, session, by, createdAt } }: { grant: GrantView }): VNode {
  const { mayApprove } = useMe();
  const [isRevoked, setRevoked] = useState(false);
  const [fault, setFault] = useState<string>();
  const action = useAction((error) => setFault(messageOf(error)));
  const revoke = (): void => action.run((client) => client.grants.revoke(id).then(() => setRevoked(true)));
  return (
    <li class="grant">
      <div>
        <code>
          <Text value={rule} />
        </code>
        <p class="muted small">
          <a href={linkTo('sessions', session)}>
            <Text value={session} />
          </a>{' '}
          · by <Text value={by} /> · <Time at={createdAt} />
        </p>
        {fault && !isRevoked && (
          <Notice tone="danger">
            <Text value={fault} />
          </Notice>
        )}
      </div>
      {isRevoked ? (
        <Badge>Revoked</Badge>
      ) : (
        mayApprove && (
          <Button variant="danger" disabled={action.busy} onClick={revoke}>
            Revoke
          </Button>
        )
      )}
    </li>
  );
}
