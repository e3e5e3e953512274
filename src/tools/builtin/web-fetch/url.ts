const MAX_URL_CHARS = 8192;

/** The URL as the connection will see it, so that rules judge the same host; or what is wrong with it. */
export function parseUrl(text: string): URL | string {
  if (text.length > MAX_URL_CHARS) return `The URL has more than ${MAX_URL_CHARS} characters.`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'file:') return 'WebFetch opens only http and https URLs. Use Read for a file.';
  if (!url || !/^https?:$/.test(url.protocol)) {
    return 'Give a whole http or https URL, such as https://example.com/page.';
  }
  if (url.username || url.password) {
    return 'The URL holds a user name or password, and WebFetch never sends credentials. Leave them out.';
  }
  url.hostname = url.hostname.replace(/\.+$/, '');
  url.hostname = withoutMapping(url.hostname);
  url.hash = '';
  return url;
}

/** `[::ffff:102:304]` is 1.2.3.4, and must meet the rules for that. */
function withoutMapping(host: string): string {
  const [, high, low] = /^\[::ffff:([\da-f]{1,4}):([\da-f]{1,4})\]$/.exec(host) ?? [];
  return high && low ? Buffer.from(high.padStart(4, '0') + low.padStart(4, '0'), 'hex').join('.') : host;
}
