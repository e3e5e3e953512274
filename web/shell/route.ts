import { Cell, useCell } from '../data/cell.js';

/** `#/jobs/ID?item=3` has the section `jobs`, an id and a query. */
export interface Route {
  section: string;
  id?: string;
  query: URLSearchParams;
}

const route = new Cell(parse());
addEventListener('hashchange', () => route.set(parse()));

function parse(): Route {
  const [, path = '', query] = /^#?\/?([^?]*)(.*)$/.exec(location.hash) ?? [];
  const [section, id] = path.split('/').map(decode);
  return { section: section || 'inbox', id: id || undefined, query: new URLSearchParams(query) };
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Unlike a component, `watcher` also hears of an address that is left before it has been drawn. */
export function watchRoute(watcher: (route: Route) => void): () => void {
  watcher(route.value);
  return route.watch(watcher);
}

export function useRoute(): Route {
  return useCell(route);
}

export function currentRoute(): Route {
  // The browser tells of a followed link a moment after the address has changed.
  return parse();
}

export function linkTo(
  section: string,
  id?: string,
  query?: Record<string, string> | URLSearchParams,
): string {
  const search = new URLSearchParams(query).toString();
  return `#/${section}${id === undefined ? '' : `/${encodeURIComponent(id)}`}${search && `?${search}`}`;
}

/** With `replace`, Back skips the page that is being left. */
export function navigate(link: string, { replace = false }: { replace?: boolean } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', link);
  route.set(parse());
}
