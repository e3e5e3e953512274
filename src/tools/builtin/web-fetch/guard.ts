// Keeps WebFetch from this machine and its networks. The ranges are the sandbox's.
import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { parseDomain, type DomainRule } from '../../../processes/sandbox/domains.js';
import { allowsAddress, allowsHost } from '../../../processes/sandbox/policy.mjs';
import { ToolError } from '../../tool.js';

export class Guard {
  private readonly rules: DomainRule[];

  constructor(privateHosts: readonly string[]) {
    this.rules = privateHosts.flatMap((entry) => parseDomain(entry) ?? []);
  }

  lists(url: URL): boolean {
    return allowsHost(this.rules, url.hostname, portOf(url));
  }

  /** Private hosts often have no certificate, so they keep plain HTTP. */
  upgrade(url: URL): URL {
    return this.lists(url) ? url : new URL(url.href.replace(/^http:/, 'https:'));
  }

  allows(url: URL, address: string): boolean {
    // Unlike the sandbox's list, this one is about private addresses, so a wildcard opens them too.
    const isNamed = this.lists(url) && !isIP(bareHost(url));
    const rules = isNamed ? [...this.rules, { host: url.hostname }] : this.rules;
    return allowsAddress(rules, url.hostname, portOf(url), address);
  }

  /**
   * The socket's own look-up, so the addresses that are judged are the ones that it connects to.
   * @throws ToolError for a refused address in the URL itself, which a socket does not look up.
   */
  lookupFor(url: URL): LookupFunction {
    const host = bareHost(url);
    if (isIP(host) && !this.allows(url, host)) throw refusal(url, host);
    return (name, options, answer) => {
      lookup(name, { ...options, all: true }, (error, found) => {
        if (error) return answer(error, []);
        const allowed = found.filter(({ address }) => this.allows(url, address));
        const [first] = allowed;
        if (!first) return answer(refusal(url, found[0]?.address), []);
        return options.all ? answer(null, allowed) : answer(null, first.address, first.family);
      });
    };
  }
}

function bareHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

function portOf(url: URL): number {
  return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
}

function refusal(url: URL, address: string | undefined): ToolError {
  return new ToolError(
    `${url.host} was not fetched: ${address} is a local or private address. ` +
      'If it is needed, ask the user to list it in the webFetchPrivateHosts setting.',
  );
}
