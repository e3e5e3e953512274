// Pages, filters, searches and selections are kept in the address, so that a reload, Back and a copied link keep them.
import { currentRoute, linkTo, navigate, useRoute } from './route.js';

type QueryChanges = Record<string, string | readonly string[] | undefined>;

/**
 * Changes these values and keeps the others. Undefined removes one. With `push`, Back undoes the change; without it,
 * Back leaves the page.
 */
export function setQuery(changes: QueryChanges, { push = false }: { push?: boolean } = {}): void {
  navigate(linkWith(changes), { replace: !push });
}

/** A link to the present page, with these values changed. */
export function linkWith(changes: QueryChanges): string {
  const { section, id, query } = currentRoute();
  const changed = new URLSearchParams(query);
  for (const [name, value] of Object.entries(changes)) {
    changed.delete(name);
    for (const one of [value ?? []].flat()) changed.append(name, one);
  }
  return linkTo(section, id, changed);
}

interface Options<Value> {
  /** Anyone can write an address, so any other value counts as none. */
  oneOf?: readonly Value[];
  /** Values that make no sense once this one changes, such as the list's page. */
  resets?: readonly string[];
  push?: boolean;
}

/** Like `useState`, for one value of the address. Undefined or an empty text removes it. */
export function useQueryValue<Value extends string = string>(
  name: string,
  { oneOf, resets = [], push }: Options<Value> = {},
): [Value | undefined, (value: Value | undefined) => void] {
  const given = (useRoute().query.get(name) || undefined) as Value | undefined;
  const cleared = Object.fromEntries(resets.map((other) => [other, undefined]));
  return [
    oneOf ? oneOf.find((one) => one === given) : given,
    (value) => setQuery({ ...cleared, [name]: value || undefined }, { push }),
  ];
}
