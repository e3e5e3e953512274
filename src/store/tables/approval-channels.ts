/** Lets whoever holds its key decide one request, once, as one person. It ends with that person's token. */
export interface ApprovalLink {
  /** Of its key, which is not stored. */
  hash: string;
  approvalId: string;
  sessionId: string;
  tokenHash: string;
  expiresAt: number;
  usedAt: number | null;
}

/** Whose token a Slack user acts under. By its hash, so that a later token with the same name inherits nothing. */
export interface SlackUser {
  id: string;
  tokenHash: string;
  createdBy: string;
  createdAt: number;
}
