import type { HoldfastEvent, TurnView } from '../../client/index.js';
import { formatDuration } from '../../text/duration.js';
import { singleQuoted } from '../../text/shell-quote.js';

export interface Remark {
  text: string;
  /** What is `routine` went as expected, and is shown only by `logs`. */
  weight: 'routine' | 'aside' | 'warning';
}

const routine = (text: string): Remark => ({ text, weight: 'routine' });
const aside = (text: string): Remark => ({ text, weight: 'aside' });
const because = (reason: string | undefined): string => (reason ? `: ${reason}` : '');

export function describeDelay({ reason, nextTryAt }: NonNullable<TurnView['delay']>, now: number): string {
  if (nextTryAt === undefined) return reason;
  return `${reason} Next try in ${formatDuration(Math.max(0, Date.parse(nextTryAt) - now))}.`;
}

/** One sentence for an event. Undefined for those that have a display of their own. */
export function describeEvent(event: HoldfastEvent): Remark | undefined {
  switch (event.type) {
    case 'text.delta':
    case 'call.started':
    case 'call.progress':
    case 'call.finished':
    case 'agent.started':
      return undefined;
    case 'turn.started':
      return routine(`── ${timeOf(event)} turn ${event.turn}${event.prompt ? `\n> ${event.prompt}` : ''}`);
    case 'turn.finished':
      return routine(`── ${timeOf(event)} ${event.status}${because(event.error ?? event.stopped)}`);
    case 'turn.delayed':
      return { text: describeDelay(event, Date.parse(event.at)), weight: 'warning' };
    case 'text.discarded':
      return aside(`(That answer was discarded: ${event.reason})`);
    case 'call.decided':
      return routine(`${event.behavior} ${event.tool}: ${event.reason}`);
    case 'approval.opened':
      return routine(
        `approval ${event.approval} wanted for ${event.tool} ${subjectOf(event.tool, event.summary)}`,
      );
    case 'approval.voted':
      return aside(`${event.by} approved ${event.approval}, which still needs ${event.stillNeeded}`);
    case 'approval.reminded':
      return aside(`reminded ${event.groups.join(', ')} of ${event.approval}`);
    case 'approval.escalated':
      return aside(`approval ${event.approval} escalated to ${event.to}, and needs ${event.stillNeeded}`);
    case 'approval.settled':
      return aside(`approval ${event.approval} ${event.status} by ${event.by}${because(event.reason)}`);
    case 'client.waiting':
      return aside(
        `${event.tool} waits for its client to claim ${event.clientCall}, until ${event.deadline}`,
      );
    case 'client.claimed':
      return aside(`${event.by} has claimed ${event.clientCall}`);
    case 'client.completed':
      return event.late
        ? aside(
            `the result of ${event.tool} came too late. To read it: holdfast client-calls ${event.clientCall}`,
          )
        : routine(`${event.clientCall} has its result`);
    case 'outside.awaited':
      return aside(
        `${event.tool} waits for an event, until ${event.deadline}. To send it: holdfast send-event ${singleQuoted(event.session)} ${singleQuoted(event.name)}`,
      );
    case 'outside.sent':
      return aside(`${event.by} sent the event ${event.name}`);
    case 'grant.added':
      return aside(`${event.by} granted ${event.rule}`);
    case 'grant.revoked':
      return aside(`${event.by} revoked ${event.rule}`);
    case 'hook.ran': {
      const { name, status, message } = event.hook;
      const text = `${event.hook.event} hook ${name}: ${status}${because(message)}`;
      // A failure comes with a notice of its own, and a blocked call says why in its result.
      return status === 'blocked' && event.call === undefined ? aside(text) : routine(text);
    }
    case 'note.sent':
      return {
        text: `> (${event.sender}) ${event.excerpt}`,
        weight: event.sender === 'task' ? 'routine' : 'aside',
      };
    case 'task.started':
      return aside(`task ${event.task} runs in the background: ${event.summary}`);
    case 'task.finished':
      return aside(
        `task ${event.task} ${event.status}${event.exitCode === undefined ? '' : `, exit code ${event.exitCode}`}`,
      );
    case 'context.reduced': {
      const how = event.how === 'summary' ? 'Summarised the earlier conversation' : 'Set old results aside';
      return aside(`${how}: about ${event.tokensBefore} → ${event.tokensAfter} tokens`);
    }
    case 'action.finished':
      return aside(`${event.kind} of job ${event.job} ${event.status}`);
    case 'part.changed':
      return aside(
        `part ${event.name} is ${event.state}${because(event.checks && `checks ${event.checks}`)}`,
      );
    case 'job.changed':
      return aside(`job ${event.job} is ${event.status}${because(event.reason)}`);
    case 'script.changed':
      return aside(`script ${event.script} is ${event.status}${because(event.reason)}`);
    case 'item.finished':
      return (event.cause ? aside : routine)(`item ${event.key} ${event.status}${because(event.cause)}`);
    case 'repo.finished':
      return aside(`repository ${event.repo} ${event.status}${because(event.reason)}`);
    case 'item.redone':
      return aside(`item ${event.key} goes to another host${because(event.reason)}`);
    case 'artifact.added':
      return aside(`attached ${event.name}. To get it: holdfast artifacts save ${event.artifact}`);
    case 'feedback.sent':
      return aside(`feedback is on its way: ${event.title}`);
    case 'brief':
      return { text: `» ${event.text}`, weight: 'warning' };
    case 'notice':
      return { text: event.text, weight: 'warning' };
    default:
      // A newer service may know more kinds than this program does.
      return routine((event satisfies never as HoldfastEvent).type);
  }
}

/** A call's summary, to stand after the tool's name: without that name again, and with paths as seen from here. */
export function subjectOf(tool: string, summary: string): string {
  if (summary !== tool && !summary.startsWith(`${tool} `)) return summary;
  const subject = `${summary.slice(tool.length)} `;
  try {
    const here = process.cwd();
    return subject.replaceAll(` ${here} `, ' . ').replaceAll(` ${here}/`, ' ').trim();
  } catch {
    return subject.trim(); // The directory has been deleted.
  }
}

function timeOf({ at }: HoldfastEvent): string {
  return `${at.slice(0, 10)} ${at.slice(11, 19)}Z`;
}
