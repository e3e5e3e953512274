// One Chromium for a whole test file. A page error or a breach of the content security policy fails the test.
import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { DESKTOP, findChromium, launchChromium } from './chromium.js';
import { missing } from './programs.js';
import type { TestService } from './service.js';

export { DESKTOP, PHONE } from './chromium.js';

/** For `describe.skipIf(noBrowser())`. */
export const noBrowser = () => missing(findChromium());

/** Call it inside the `describe`. Pages are closed after each test. */
export function runningBrowser(world: { service: TestService }) {
  let browser: Browser;
  const faults: string[] = [];

  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    if (faults.length > 0) throw new Error(`The page reported:\n${faults.splice(0).join('\n')}`);
  });
  afterAll(() => browser.close());

  /** A page in a new profile, not signed in. */
  async function blank(options: BrowserContextOptions = {}) {
    const context = await browser.newContext({ viewport: DESKTOP, reducedMotion: 'reduce', ...options });
    context.setDefaultTimeout(60_000);
    context.on('weberror', (fault) => faults.push(String(fault.error().stack)));
    await context.exposeFunction('reportViolation', (text: string) => faults.push(text));
    await context.addInitScript(
      `addEventListener('securitypolicyviolation', (it) => reportViolation(it.violatedDirective + ' ' + it.blockedURI + ' ' + it.sample))`,
    );
    return context.newPage();
  }

  /** Opens a route such as `#/inbox`, signed in with the home's token unless another is given. */
  async function open(route: string, { token, ...options }: BrowserContextOptions & { token?: string } = {}) {
    const { url, token: own } = await world.service.endpoint();
    const localStorage = [{ name: 'holdfast.token', value: token ?? own }];
    const page = await blank({
      storageState: { cookies: [], origins: [{ origin: url, localStorage }] },
      ...options,
    });
    await page.goto(`${url}/${route}`);
    return page;
  }

  return { blank, open, faults };
}

/** What axe-core finds wrong with the page as it is now. */
export async function accessibilityFaults(page: Page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ preload: false })');
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
}
