// What a model, a file or a command wrote. It only ever becomes text nodes.
import type { VNode } from 'preact';
import { CONTROLS, HIDDEN, nameCharacters } from '../../src/text/hidden-characters.js';
import './text.css';

interface Props {
  value: string;
  /** For what is read and not approved: leaves joiners and odd spaces alone, as emoji and many scripts need. */
  lenient?: boolean;
}

/** Inline, with hidden characters shown by their code points. */
export function Text({ value, lenient }: Props): VNode {
  const parts = lenient ? value.replaceAll('\r\n', '\n').split(CONTROLS) : value.split(HIDDEN);
  return (
    <bdi dir={lenient ? 'auto' : 'ltr'}>
      {parts.map((part, at) =>
        at % 2 === 0 ? (
          part
        ) : (
          <span class="hidden-character" title="A hidden character">
            {nameCharacters(part)}
          </span>
        ),
      )}
    </bdi>
  );
}

/** A block of fixed width. Long lines wrap, so nothing is out of sight to the right. */
export function Code(props: Props): VNode {
  return (
    <pre class="code">
      <Text {...props} />
    </pre>
  );
}

/** Paragraphs, with their line breaks kept. */
export function Prose(props: Props): VNode {
  return (
    <div class="prose">
      <Text {...props} />
    </div>
  );
}
