// An event-sourced system with commands of its own.

import { Rejected, sharedAnswers } from './adapter.js';

/** @import { Answers, Awaitable, Json } from './protocol.js' */
/** @import { Adapter } from './adapter.js' */
/** @import { State } from './log.js' */

/**
 * @typedef {object} SystemMethods
 * @property {(command: Json, nowMs: number) => Awaitable<unknown>} submit Sets the clock and processes the command.
 *   Returns any JSON as the result, or throws `Rejected`.
 * @property {(nowMs: number) => Awaitable<State>} show Sets the clock, does what is due, and gives the state.
 * @property {() => Awaitable<Json[]>} [offers] With `offers`: the commands that make sense now.
 */

/** @typedef {Adapter & SystemMethods} System Its `hello` declares `commands`, as a JSON Schema. */

/**
 * The requests that a system answers, for `serve`.
 * @param {System} system
 * @returns {Answers}
 */
export function systemAnswers(system) {
  return {
    ...sharedAnswers(system),
    async submit({ command, now_ms: nowMs }) {
      try {
        return { accepted: (await system.submit(command, nowMs)) ?? null };
      } catch (error) {
        if (error instanceof Rejected) return { rejected: error.message };
        throw error;
      }
    },
    show: async ({ now_ms: nowMs }) => ({
      state: await system.show(nowMs),
      offers: await system.offers?.(),
      violation: await system.audit?.(),
    }),
  };
}
