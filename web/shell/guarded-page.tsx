import type { VNode } from 'preact';
import { useEffect, useErrorBoundary, useLayoutEffect } from 'preact/hooks';
import { CurrentPage } from '../pages.js';
import { Page } from '../ui/page.js';
import { Failure } from '../ui/states.js';
import { noteVisit } from './last-visit.js';
import { useRoute, watchRoute } from './route.js';

/** A page that fails to draw is replaced whole, so that no half-drawn request can be acted on. */
export function GuardedPage(): VNode {
  const [error, reset]: [unknown, () => void] = useErrorBoundary((thrown: unknown) => reportError(thrown));
  const route = useRoute();
  useLayoutEffect(() => watchRoute(noteVisit), []);
  useEffect(() => {
    if (error) reset();
    if (route.section !== 'inbox') scrollTo(0, 0);
  }, [route.section, route.id]);
  return error ? (
    <Page title="Something went wrong">
      <Failure error={error} retry={reset} />
    </Page>
  ) : (
    <CurrentPage />
  );
}
