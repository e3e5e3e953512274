import type { VNode } from 'preact';
import type { HoldfastEvent, SessionDetail, SessionView } from '../../src/client/index.js';
import { Badge, type Tone } from '../ui/badge.js';

const TONES: Record<string, Tone> = {
  running: 'accent',
  background: 'accent',
  waiting: 'warning',
  failed: 'danger',
};

export function SessionBadge({ session }: { session: SessionView }): VNode {
  const { status, outcome } = session;
  // Only a wait for a person is worth a warning: one for agents or a timer is work going on.
  const busy = waitsForPerson(session) ? 'waiting' : 'running';
  const resting = outcome === 'completed' ? 'idle' : (outcome ?? 'idle');
  const word = status === 'idle' ? resting : status === 'background' && busy === 'running' ? status : busy;
  return <Badge tone={TONES[word]}>{word}</Badge>;
}

export function titleOf({ title, label, id }: SessionView): string {
  return title ?? label ?? id;
}

/** A person's own, as against a sub-agent's or a job's. */
export function isOwn({ parent, job }: SessionDetail): boolean {
  return parent === undefined && job === undefined;
}

export function hasOpenTurn({ status }: SessionView): boolean {
  return status === 'running' || status === 'waiting';
}

function waitsForPerson({ waitingFor, approvalsBelow }: SessionView): boolean {
  return approvalsBelow !== undefined || waitingFor.some((what) => what.startsWith('approval '));
}

/** Whether an event may have changed the state of the session that it belongs to. */
export function changesState({ type }: HoldfastEvent): boolean {
  return /^(turn|approval|agent|task)\./.test(type);
}

/** Whether an event is more than a piece of running text or output. */
export function isStep({ type }: HoldfastEvent): boolean {
  return type !== 'text.delta' && type !== 'call.progress';
}
