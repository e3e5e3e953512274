// What anyone else wrote goes only into `plain_text`, where Slack reads no markup, mention or link.
import { startOf } from '../../text/clip.js';

/** Slack refuses the whole message for one longer text. */
const MOST_CHARACTERS = 3000;

export interface Words {
  /** Holdfast's own words only: it is also the text of the push notification, where markup does count. */
  title: string;
  main?: string;
  /** Follows `main`, and is never cut short. */
  body?: string;
  details: (string | undefined)[];
  link: string;
}

/** Each fits in one text once it is escaped. */
export function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  let size = Infinity;
  for (const word of text.match(/\S{1,100}|\s/gu) ?? []) {
    const { length } = escaped(word);
    if (size + length > MOST_CHARACTERS) size = 0;
    pieces.push((size === 0 ? '' : pieces.pop()) + word);
    size += length;
  }
  return pieces.filter((piece) => piece.trim() !== '');
}

export function plainText(text: string): object {
  // Control and direction characters could make a command read as another.
  const whole = escaped(text.toWellFormed().replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '\ufffd'));
  const fitted =
    whole.length <= MOST_CHARACTERS ? whole : `${startOf(whole, MOST_CHARACTERS - 1).replace(/&\w*$/, '')}…`;
  return { type: 'plain_text', text: fitted, emoji: false };
}

export function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
