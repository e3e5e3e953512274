export { session } from './session.js';
export { turn } from './turn.js';
