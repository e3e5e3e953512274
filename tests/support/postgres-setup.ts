// Starts the one PostgreSQL that a test run shares.
import { isAbsolute } from 'node:path';
import { postgresProgram, startPostgres } from './postgres.js';

export default async function setup() {
  // Without it, each test that needs it says so.
  if (!isAbsolute(postgresProgram('initdb'))) return undefined;
  const server = await startPostgres();
  process.env.TEST_POSTGRES_URL = server.url;
  return () => server.dispose();
}
