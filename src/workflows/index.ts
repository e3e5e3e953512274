export { firing } from './firing.js';
export { session } from './session.js';
export { task } from './task.js';
export { turn } from './turn.js';
