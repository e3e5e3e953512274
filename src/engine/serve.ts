/** Runs a part of the service as this process: it stops on a signal, and a failure is its exit code. */
export async function serve(
  start: () => Promise<{ stop(): Promise<void>; stopped?: Promise<void> }>,
): Promise<never> {
  const signalled = new Promise<void>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => resolve());
  });
  try {
    const part = await Promise.race([start(), signalled]);
    await Promise.race([signalled, part?.stopped ?? signalled]);
    await part?.stop();
    process.exit(0);
  } catch (error) {
    process.stderr.write(`${error instanceof Error ? error.message : String(error)}\n`);
    process.exit(1);
  }
}
