const SECRETS = [
  /^ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS)$/,
  /^OPENAI_(API_KEY|ADMIN_KEY)$/,
  /^HOLDFAST_(TOKEN|DATABASE_URL)$/,
  // gRPC metadata and the codec's header are where other ways of signing in to Temporal go.
  /^TEMPORAL_(API_KEY|CODEC_AUTH|GRPC_META_.*|TLS_(CLIENT_)?(KEY|CERT)(_DATA|_PATH)?)$/,
];

/** The environment that commands and hooks may see: no model keys, and nothing that opens Holdfast or Temporal. */
export function withoutSecrets(env: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(
      (entry): entry is [string, string] =>
        entry[1] !== undefined && !SECRETS.some((secret) => secret.test(entry[0])),
    ),
  );
}
