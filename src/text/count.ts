export function formatCount(count: number): string {
  return count.toLocaleString('en');
}

/** Such as "1 request" and "2,000 requests". */
export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}
