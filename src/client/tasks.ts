import type { Transport } from './transport.js';

export class Tasks {
  constructor(private readonly transport: Transport) {}
}
