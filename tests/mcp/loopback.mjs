// Preloaded into a server that would otherwise listen on every interface, at a fixed port.
import { Server } from 'node:net';

const listen = Reflect.get(Server.prototype, 'listen');
Server.prototype.listen = function () {
  return listen.call(this, 0, '127.0.0.1', () => console.log(`port=${this.address().port}`));
};
