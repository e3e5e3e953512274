import type { VNode } from 'preact';
import { Path } from './path.js';
import { Text } from './text.js';

/** Absolute, or relative with a folder. Not an address, a search or a sentence. */
const PATH = /^(?:\/|[^\s:"]+\/)/;

interface Props {
  tool: string;
  summary: string;
  /** Paths in this folder are shown from there. */
  cwd?: string;
}

/** What a tool was called on, in one line. A command is cut off at its end, but a path keeps its file's name. */
export function CallSubject({ tool, summary, cwd }: Props): VNode {
  const namesTool = `${summary} `.startsWith(`${tool} `);
  const subject = namesTool ? summary.slice(tool.length + 1) : summary;
  if (namesTool && PATH.test(subject))
    return <Path value={cwd && subject.startsWith(`${cwd}/`) ? subject.slice(cwd.length + 1) : subject} />;
  return (
    <span class="ellipsis mono" title={subject}>
      <Text value={subject} />
    </span>
  );
}
