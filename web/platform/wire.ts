export { fetchWire } from '../../src/client/wire.js';
