// Puts a system that is written in JavaScript behind twinrun's protocol.

export { Rejected } from './adapter.js';
export { Budget, Handles, engineAnswers } from './engine.js';
export { handlerAnswers } from './handlers.js';
export { MemoryLog, Stopped } from './log.js';
export { Unsupported, serve } from './protocol.js';
export { systemAnswers } from './system.js';

/** @typedef {import('./protocol.js').Json} Json */
/** @typedef {import('./protocol.js').Answers} Answers */
/** @typedef {import('./adapter.js').Violation} Violation */
/** @typedef {import('./engine.js').Engine} Engine */
/** @typedef {import('./engine.js').Observation} Observation */
/** @typedef {import('./system.js').System} System */
/** @typedef {import('./log.js').EventLog} EventLog */
/** @typedef {import('./log.js').State} State */
/** @typedef {import('./handlers.js').Event} Event */
/** @typedef {import('./handlers.js').Handlers} Handlers */
