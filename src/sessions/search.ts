import type { SearchMatch } from '../contract/sessions.js';
import { firstMatches } from '../store/search/matching.js';
import { searchedText } from '../store/search/searched-text.js';
import { paced } from '../store/paced.js';
import type { Db } from '../store/store.js';
import { messagesFrom } from '../store/transcript.js';
import { endOf, startOf } from '../text/clip.js';
import { locate, needleOf, type Phrase } from '../text/search-terms.js';
import { asLine } from '../text/title.js';

const BEFORE = 40;
const AFTER = 100;

/** By session: where its transcript has one of the phrases. The longest is tried first, as the most telling. */
export async function findExcerpts(
  db: Db,
  ids: string[],
  phrases: Phrase[],
): Promise<Map<string, SearchMatch>> {
  const excerpts = new Map<string, SearchMatch>();
  for (const phrase of phrases.toSorted((a, b) => needleOf(b).length - needleOf(a).length)) {
    const lacking = ids.filter((id) => !excerpts.has(id));
    if (lacking.length === 0) break;
    for await (const { sessionId, position } of paced(await firstMatches(db, lacking, phrase))) {
      const [row] = await messagesFrom(db, sessionId, position, 1);
      const excerpt = row && excerptOf(await searchedText(db, row), phrase);
      if (excerpt) excerpts.set(sessionId, excerpt);
    }
  }
  return excerpts;
}

function excerptOf(text: string, phrase: Phrase): SearchMatch | undefined {
  const place = locate(text, phrase);
  if (!place) return undefined;
  const [before, after] = [text.slice(0, place.start).trimStart(), text.slice(place.end).trimEnd()];
  return {
    before: asLine(before.length > BEFORE ? `…${endOf(before, BEFORE)}` : before),
    text: asLine(startOf(text.slice(place.start, place.end), 2 * AFTER)),
    after: asLine(after.length > AFTER ? `${startOf(after, AFTER)}…` : after),
  };
}
