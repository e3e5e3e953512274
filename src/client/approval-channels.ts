import type {
  LinksRequest,
  LinkView,
  SlackUserRequest,
  SlackUserView,
} from '../contract/approval-channels.js';
import { pathTo, type Transport } from './transport.js';

export class ApprovalLinks {
  constructor(private readonly transport: Transport) {}

  /**
   * Makes single-use links with which people decide a request. Give each only to its approver.
   * @throws {HoldfastError} `conflict` if the request no longer waits, or nobody could approve it.
   */
  async create(approval: string, request: LinksRequest = {}): Promise<LinkView[]> {
    const path = pathTo('approvals', approval, 'links');
    return (await this.transport.json<{ links: LinkView[] }>('POST', path, { body: request })).links;
  }
}

export class SlackUsers {
  constructor(private readonly transport: Transport) {}

  async list(): Promise<SlackUserView[]> {
    return (await this.transport.json<{ users: SlackUserView[] }>('GET', '/v1/slack-users')).users;
  }

  /** From now on, a button that this user presses in Slack is a decision of that token. */
  add(request: SlackUserRequest): Promise<SlackUserView> {
    return this.transport.json('POST', '/v1/slack-users', { body: request });
  }

  remove(user: string): Promise<SlackUserView> {
    return this.transport.json('DELETE', pathTo('slack-users', user));
  }
}
