import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { formatCount } from '../../../src/text/count.js';
import { useAction } from '../../data/action.js';
import { Badge, Notice } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { isScrolledToEnd } from '../../ui/output.js';
import { saveFile } from '../../ui/save-file.js';
import { Text } from '../../ui/text.js';
import { logAsText, type Block } from './blocks.js';
import { MOST_CHARS, useLog, type LogSource } from './follow.js';
import './log.css';

/** A log from its first line, and as it grows. Give it a `key`, if it may turn to another. */
export function Log({ empty, ...source }: LogSource & { empty: string }): VNode {
  const { blocks, state, error, reload } = useLog(source);
  const { busy, run } = useAction();
  const { job, subject, isOpen } = source;
  const download = (): void =>
    run(async ({ jobs }) => {
      const text = new Blob(await logAsText(jobs.log(job, subject)));
      saveFile(`${job}-${subject}.log`, new Uint8Array(await text.arrayBuffer()));
    });
  return (
    <>
      <div class="row spread">
        <div class="row">
          <h3>Log</h3>
          {isOpen && state === 'reading' && <Badge tone="accent">live</Badge>}
        </div>
        {blocks.length > 0 && (
          <Button disabled={busy} onClick={download}>
            Download
          </Button>
        )}
      </div>
      {Boolean(blocks[0]?.number) && (
        <Notice>These are its last {formatCount(MOST_CHARS)} characters. The download has all of it.</Notice>
      )}
      {blocks.length > 0 && <Blocks blocks={blocks} />}
      {blocks.length === 0 && state !== 'failed' && (
        <p class="muted">{state === 'ended' ? empty : isOpen ? 'Nothing yet.' : 'Loading…'}</p>
      )}
      {error !== undefined && (
        <Notice tone="warning">
          <div class="row spread">
            <span>
              The log could not be read to its end. <Text value={error} lenient />
            </span>
            <Button onClick={reload}>Try again</Button>
          </div>
        </Notice>
      )}
    </>
  );
}

/** Its end stays in sight until the person scrolls up. */
function Blocks({ blocks }: { blocks: Block[] }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [blocks]);
  return (
    <div
      ref={box}
      class="job-log"
      role="group"
      aria-label="Log"
      tabIndex={0}
      onScroll={({ currentTarget }) => (isAtEnd.current = isScrolledToEnd(currentTarget))}
    >
      {blocks.map((block, at) => (
        <BlockText key={block.number} {...block} isLazy={isInsideLongOutput(blocks, at)} />
      ))}
    </div>
  );
}

/** The browser lays such a block out only when it comes in sight. The last ones it must, or the end would move. */
function isInsideLongOutput(blocks: Block[], at: number): boolean {
  return [at, at + 1, at + 2].every((index) => blocks[index]?.kind === 'output');
}

function BlockText({ kind, text, isLazy }: Block & { isLazy: boolean }): VNode {
  const content = useMemo(() => <Text value={text} lenient />, [text]);
  return (
    <pre class="code" data-kind={kind} data-lazy={isLazy || undefined}>
      {content}
    </pre>
  );
}
