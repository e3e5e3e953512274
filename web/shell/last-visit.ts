import { tabCell } from '../data/tab-memory.js';
import { linkTo, type Route } from './route.js';

const KEPT = 100;
type Visit = [page: string, link: string];

export function noteVisit({ section, id, query }: Route): void {
  const visits = tabCell<Visit[]>('visits');
  const page = linkTo(section, id);
  const others = (visits.value ?? []).filter(([other]) => other !== page);
  visits.set([...others.slice(1 - KEPT), [page, linkTo(section, id, query)]]);
}

/** The link with the page, filter and selection that it had when this tab left it. One with a query is kept as it is. */
export function asLastLeft(link: string): string {
  return tabCell<Visit[]>('visits').value?.find(([page]) => page === link)?.[1] ?? link;
}
