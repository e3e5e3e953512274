import type { VNode } from 'preact';
import { Text } from './text.js';
import './path.css';

interface Props {
  value: string;
  /** In the font of its surroundings. */
  plain?: boolean;
}

/** Where there is too little room, the first folders give way and the file's name stays. */
export function Path({ value, plain }: Props): VNode {
  const cut = value.replace(/\/$/, '').lastIndexOf('/');
  return (
    <span class={plain ? 'path' : 'path mono'} title={value}>
      {cut > 0 && (
        <span class="path-folder ellipsis">
          <Text value={value.slice(0, cut)} />
        </span>
      )}
      <span class="path-name">
        <Text value={value.slice(Math.max(0, cut))} />
      </span>
    </span>
  );
}

/** An agent's or an item's name on one line. Many are named after a file, and then it is the start that gives way. */
export function Label({ value }: { value: string }): VNode {
  if (/\/[^\s/]+$/.test(value)) return <Path value={value} plain />;
  return (
    <span class="one-line ellipsis" title={value}>
      <Text value={value} lenient />
    </span>
  );
}
