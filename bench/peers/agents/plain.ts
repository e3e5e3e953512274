// The limit: no durability at all.
import { loop } from './loop.js';
import { serve } from './serve.js';

serve({
  run: (_id, prompt) => loop(prompt, (_name, step) => step()),
  resume: () => Promise.reject(new Error('nothing to resume')),
});
