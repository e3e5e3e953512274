import type { VNode } from 'preact';
import { Text } from '../../ui/text.js';
import './review.css';

/** Where there is too little room, the folders give way and the file's name stays. */
export function ItemKey({ value }: { value: string }): VNode {
  const cut = value.replace(/\/$/, '').lastIndexOf('/');
  return (
    <span class="item-key mono" title={value}>
      {cut > 0 && (
        <span class="item-folder ellipsis">
          <Text value={value.slice(0, cut)} />
        </span>
      )}
      <span class="item-name">
        <Text value={value.slice(Math.max(0, cut))} />
      </span>
    </span>
  );
}
