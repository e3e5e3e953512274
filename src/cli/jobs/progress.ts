// A job's progress: a bar that redraws itself at a terminal, and a plain line now and then anywhere else.
import type { JobView } from '../../client/index.js';
import { describeFinalVerify, describeSpend } from '../../jobs/report/figures.js';
import { countOf, formatCount } from '../../text/count.js';
import { formatDuration } from '../../text/duration.js';
import { colorsFor, type Colors } from '../terminal/output.js';

export interface Progress {
  show(job: JobView): void;
  end(): void;
}

const RATE_WINDOW_MS = 60_000;
const LEAST_WINDOW_MS = 2000;
const LINE_EVERY_MS = 15_000;
const BAR = { least: 10, most: 40 };

export function showProgress(stream: NodeJS.WriteStream, now: () => number = Date.now): Progress {
  const rateOf = measureRate(now);
  return stream.isTTY && process.env.TERM !== 'dumb'
    ? drawBar(stream, rateOf)
    : writeLines(stream, rateOf, now);
}

type RateOf = (job: JobView) => number | undefined;

/** Items a second, over the last minute, or over as long as it took to finish a few. */
function measureRate(now: () => number): RateOf {
  const samples: { at: number; done: number }[] = [];
  return (job) => {
    const latest = { at: now(), done: doneIn(job) };
    if (samples.at(-1)?.done !== latest.done) samples.push(latest);
    while (samples.length > 10 && latest.at - (samples[0]?.at ?? 0) > RATE_WINDOW_MS) samples.shift();
    const [oldest = latest] = samples;
    const span = latest.at - oldest.at;
    return span >= LEAST_WINDOW_MS && latest.done > oldest.done
      ? ((latest.done - oldest.done) * 1000) / span
      : undefined;
  };
}

function drawBar(stream: NodeJS.WriteStream, rateOf: RateOf): Progress {
  const colors = colorsFor(stream);
  let above = 0;
  const erase = (): string => `\r${above > 0 ? `\u001b[${above}A` : ''}\u001b[J`;
  return {
    show(job) {
      // A line that wrapped could not be erased, so none reaches the last column.
      const room = (stream.columns || 80) - 1;
      const figures = describeProgress(job, rateOf(job)).join(' · ');
      const beside = room - figures.length - 1;
      const lines =
        beside >= BAR.least
          ? [`${barOf(job, Math.min(beside, BAR.most), colors)} ${figures}`]
          : [barOf(job, Math.min(room, BAR.most), colors), ...cut(figures, room)];
      const note = job.approvals > 0 ? describeApprovals(job) : '';
      // The command gets a line of its own before it is cut in two.
      const notes = note.length > room ? note.split(/(?<=:) /) : [note];
      lines.push(...notes.flatMap((text) => cut(text, room)).map(colors.yellow));
      stream.write(erase() + lines.join('\n'));
      above = lines.length - 1;
    },
    end: () => void stream.write(erase()),
  };
}

function writeLines(stream: NodeJS.WriteStream, rateOf: RateOf, now: () => number): Progress {
  let last = { at: now(), counts: '' };
  let asked = false;
  return {
    show(job) {
      const rate = rateOf(job);
      const counts = JSON.stringify([job.counts, job.approvals, job.finalVerify]);
      const isDue = now() - last.at >= LINE_EVERY_MS && counts !== last.counts;
      if (isDue) {
        stream.write(`${describeProgress(job, rate).join(', ')}\n`);
        last = { at: now(), counts };
      }
      if (job.approvals > 0 && (isDue || !asked)) stream.write(`${describeApprovals(job)}\n`);
      asked = job.approvals > 0;
    },
    end() {},
  };
}

function describeProgress(job: JobView, rate: number | undefined): string[] {
  const { total, unchanged, failed, cancelled } = job.counts;
  const running = job.counts.running - job.waiting - job.parked;
  const left = total - doneIn(job);
  const lastStep = describeFinalVerify(job)?.replace(/^/, 'finalVerify ') ?? 'finishing';
  const isMoving = rate !== undefined && running > 0;
  const reposLeft = job.repos ? job.repos.pending + job.repos.running : 0;
  return [
    job.repos && `${formatCount(job.repos.total - reposLeft)}/${formatCount(job.repos.total)} repositories`,
    `${formatCount(doneIn(job))}/${formatCount(total)}`,
    unchanged > 0 && `${formatCount(unchanged)} unchanged`,
    failed > 0 && `${formatCount(failed)} failed`,
    cancelled > 0 && `${formatCount(cancelled)} cancelled`,
    job.counts.blocked > 0 && `${formatCount(job.counts.blocked)} blocked`,
    left + reposLeft === 0 ? lastStep : `${formatCount(running)} running`,
    job.waiting > 0 && `${formatCount(job.waiting)} waiting`,
    job.parked > 0 && `${formatCount(job.parked)} parked`,
    isMoving && (rate >= 1 ? `${rate.toFixed(1)}/s` : `${(rate * 60).toFixed(1)}/min`),
    isMoving && !job.repos?.pending && `${formatDuration((left / rate) * 1000)} left`,
    describeSpend(job),
  ].filter((part) => typeof part === 'string');
}

function describeApprovals({ job, approvals }: JobView): string {
  return `${countOf(approvals, 'approval')} waiting: holdfast approvals --session ${job}`;
}

function barOf(job: JobView, width: number, colors: Colors): string {
  // The items of many repositories are counted only as each is opened.
  const { total, unchanged, failed, cancelled } = job.repos ?? job.counts;
  const done = job.repos ? total - job.repos.pending - job.repos.running : doneIn(job);
  const filled = Math.floor((done / total) * width);
  const red = Math.min(filled, Math.ceil(((failed + (job.repos ? 0 : job.counts.blocked)) / total) * width));
  const grey = Math.min(filled - red, Math.ceil(((unchanged + cancelled) / total) * width));
  return (
    colors.green('█'.repeat(filled - red - grey)) +
    '▒'.repeat(grey) +
    colors.red('▓'.repeat(red)) +
    colors.dim('░'.repeat(width - filled))
  );
}

function cut(text: string, width: number): string[] {
  return text.match(new RegExp(`.{1,${Math.max(1, width)}}`, 'g')) ?? [];
}

function doneIn({ counts }: JobView): number {
  return (
    counts.succeeded + counts.unchanged + counts.reverted + counts.failed + counts.cancelled + counts.blocked
  );
}
