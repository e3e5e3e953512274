import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { CallDetail, TranscriptCall } from '../../src/client/index.js';
import { endOf } from '../../src/text/clip.js';
import { useAction } from '../data/action.js';
import { linkTo } from '../shell/route.js';
import { Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Diff } from '../ui/diff.js';
import { Icon } from '../ui/icon.js';
import { Markdown } from '../ui/markdown.js';
import { Output } from '../ui/output.js';
import { Picture } from './artifacts/picture.js';
import { CallName, CallOutcome } from './call-words.js';

const LIVE_CHARS = 20_000;

/** Closed, it shows only what deserves a look: live output, an error or a diff. Open, its input and result. */
export function CallRow({
  session,
  call,
  printed = '',
}: {
  session: string;
  call: TranscriptCall;
  printed?: string;
}): VNode {
  const [isOpen, setOpen] = useState(false);
  const [fetched, setFetched] = useState<CallDetail>();
  const { busy, run } = useAction();
  const { status, errorKind, agent } = call;
  const whole = fetched?.status === status ? fetched : undefined;
  const input = call.input ?? fetched?.input;
  const request = call.waits.at(-1)?.approval;
  const isRunning = status === 'running';
  const output =
    whole?.content === undefined
      ? endOf(call.output + (isRunning ? printed : ''), LIVE_CHARS)
      : textOf(whole.content);
  const diff = errorKind || isRunning ? undefined : /^(?:.*\n)?--- .*\n\+\+\+ .*\n(?=@@ -\d)/.exec(output);
  const showsOutput =
    output !== '' && (isOpen || isRunning || Boolean(diff) || (errorKind ?? 'cancelled') !== 'cancelled');
  return (
    <div class="call">
      <button type="button" class="call-head" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="right" />
        <CallName call={call} />
        <CallOutcome call={call} />
      </button>
      <div class="call-body">
        {isOpen && input !== undefined && <Output label="Input" value={describeInput(input)} />}
        {!isOpen && call.tool === 'ExitPlanMode' && <Plan input={input} />}
        {status === 'waiting' && (
          <Notice tone="warning">
            It waits for a person. <a href={linkTo('decisions', request)}>Open the request</a>
          </Notice>
        )}
        {isOpen && request && status !== 'waiting' && (
          <a class="small target" href={linkTo('decisions', request)}>
            See what was decided
          </a>
        )}
        {showsOutput &&
          (diff ? (
            // The head names the file, as the row does. But a command can print one too, so an open row leaves out nothing.
            <Diff value={isOpen ? output : output.slice(diff[0].length)} />
          ) : (
            <Output label="Output" value={output} follow={isRunning} />
          ))}
        {isOpen && <Images content={whole?.content} />}
        {(isOpen || showsOutput) && call.clipped && !whole && (
          <div>
            <Button
              disabled={busy}
              onClick={() => run(async (client) => setFetched(await client.sessions.call(session, call.key)))}
            >
              Show the whole call
            </Button>
          </div>
        )}
        {agent && (
          <a class="small" href={linkTo('sessions', agent)}>
            Open the agent's transcript
          </a>
        )}
      </div>
    </div>
  );
}

function Plan({ input }: { input: unknown }): VNode | null {
  const plan = (input as { plan?: unknown } | undefined)?.plan;
  return typeof plan === 'string' ? <Markdown value={plan} as="plan" /> : null;
}

function Images({ content }: { content: CallDetail['content'] }): VNode {
  const images = useMemo(
    () =>
      (Array.isArray(content) ? content : []).flatMap((block) =>
        block.type === 'image'
          ? [Uint8Array.from(atob(block.source.data), (byte) => byte.charCodeAt(0))]
          : [],
      ),
    [content],
  );
  return (
    <>
      {images.map((bytes, index) => (
        <Picture key={index} content={bytes} label="An image in the result" />
      ))}
    </>
  );
}

/** A line for each field, with text as it is: JSON would escape a command or a file out of recognition. */
function describeInput(input: unknown): string {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) return JSON.stringify(input);
  const lines = Object.entries(input).map(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2);
    return text.includes('\n') ? `${name}:\n${text.replace(/^/gm, '  ')}` : `${name}: ${text}`;
  });
  return lines.join('\n') || '{}';
}

function textOf(content: NonNullable<CallDetail['content']>): string {
  if (typeof content === 'string') return content;
  return content
    .map((block) => (block.type === 'text' ? block.text : `[${block.source.media_type}]`))
    .join('\n');
}
