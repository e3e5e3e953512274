import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { formatCount } from '../../src/text/count.js';
import { useCell } from '../data/cell.js';
import { useGroups } from '../inbox/groups.js';
import { pageTitle } from '../ui/page.js';
import { GuardedPage } from './guarded-page.js';
import { Layout } from './layout.js';

export function Workspace(): VNode {
  const waiting = useGroups(1).value?.total.requests ?? 0;
  const title = useCell(pageTitle);
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${formatCount(waiting)}) ` : ''}${title} · Holdfast`;
  }, [waiting, title]);
  return (
    <Layout waiting={waiting}>
      <GuardedPage />
    </Layout>
  );
}
