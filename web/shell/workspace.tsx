import type { VNode } from 'preact';
import { CurrentPage } from '../pages.js';
import { Layout } from './layout.js';

export function Workspace(): VNode {
  return (
    <Layout waiting={0}>
      <CurrentPage />
    </Layout>
  );
}
