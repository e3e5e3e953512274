// What makes a page hard to use on a phone. It imports nothing of vitest, so that a script can use it too.
import type { Page } from 'playwright-core';

const FIND_FAULTS = `{
  const faults = [];
  const scope = document.querySelector('dialog[open]') ?? document.documentElement;
  if (scope.scrollWidth > scope.clientWidth) faults.push('scrolls sideways by ' + (scope.scrollWidth - scope.clientWidth));
  const isInSentence = (link) =>
    getComputedStyle(link).display === 'inline' && link.parentElement.textContent.trim() !== link.textContent.trim() &&
    (link.closest('p, .notice, .markdown') || [...link.parentElement.childNodes].some((it) => it.nodeType === 3 && it.data.trim()));
  for (const control of scope.querySelectorAll('a[href], button, input, select, textarea, summary')) {
    if (!control.checkVisibility({ visibilityProperty: true }) || (control.matches('a') && isInSentence(control))) continue;
    const target = (control.matches('[type=radio], [type=checkbox]') && control.closest('label')) || control;
    const { width, height } = target.getBoundingClientRect();
    if (control.matches('nav a') && control.scrollWidth > control.clientWidth + 1 && control.clientWidth > 0)
      faults.push('is narrower than its words: ' + control.textContent);
    if (Math.min(width, height) < 43.5)
      faults.push(Math.round(width) + 'x' + Math.round(height) + ' ' + target.outerHTML.slice(0, 140));
  }
  faults;
}`;

/** Sideways overflow, and each target under 44 px. With a dialog open, those of the dialog. */
export function phoneFaults(page: Page) {
  return page.evaluate<string[]>(FIND_FAULTS);
}
