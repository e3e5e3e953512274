// One step in a process of its own, for a test to kill.
import { HoldfastClient } from 'holdfast/client';

const { framework, endpoint, answers, ...setup } = JSON.parse(process.argv[2]!);
const { step } = await import(`./${framework}.js`);
await step({ ...setup, client: new HoldfastClient(endpoint) }, answers);
