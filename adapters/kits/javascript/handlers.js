// A read model's handlers, for `twinrun projection check`.

import { VERSION } from './protocol.js';

/** @import { Answers, Awaitable, Json } from './protocol.js' */

/** @typedef {{ type: string, stream: string, position: number, time: Date, payload: Json }} Event */
/** @typedef {(type: string, stream: string, payload: Json) => Promise<void>} Send */
/** @typedef {() => Date} Now The time on the check's clock. Give this function to code that reads a clock. */

/**
 * @typedef {object} Handlers Handles events on the database that `DATABASE_URL` names.
 * @property {(event: Event, now: Now) => Awaitable<unknown>} handle
 *   Handles an event and commits. Returning acknowledges it, and throwing has it delivered again.
 * @property {(node: string, now: Now) => Awaitable<unknown>} [reset]
 *   Forgets all that is kept in memory but the pool, as a process does that starts anew.
 * @property {(send: Send, now: Now) => Awaitable<unknown>} [sweep] Runs the sweeper once. It must await each `send`.
 */

/**
 * @param {Handlers} handlers
 * @returns {Answers} its requests, for `serve`
 */
export function handlerAnswers(handlers) {
  let nowMs = 0;
  let hasReadClock = false;
  const now = () => {
    hasReadClock = true;
    return new Date(nowMs);
  };
  /** @type {(body: Json, work: () => unknown) => Promise<Json>} */
  const run = async (body, work) => {
    [nowMs, hasReadClock] = [body.now_ms, false];
    await work();
    return { has_read_clock: hasReadClock };
  };

  // A sweep reports each event that it sends, then its end, and waits in between.
  /** @type {Promise<Json>} */
  let end;
  /** @type {(reply: Json) => void} */
  let report;
  /** @type {() => void} */
  let goOn;
  /** @type {Send} */
  const send = (type, stream, payload) =>
    new Promise((resolve) => {
      goOn = resolve;
      report({ sends: { type, stream, payload } });
    });
  /** @type {(move: () => void) => Promise<Json>} */
  const nextReport = (move) => {
    const sent = new Promise((resolve) => {
      report = resolve;
    });
    move();
    return Promise.race([sent, end]);
  };
  const sweep = () => {
    if (!handlers.sweep) throw new Error('these handlers have no `sweep`');
    return handlers.sweep(send, now);
  };

  return {
    hello: () => ({ version: VERSION }),
    reset: (body) => run(body, () => handlers.reset?.(body.node, now)),
    handle: (body) => {
      const { timestamp_ms: timeMs, ...event } = body.event;
      return run(body, () => handlers.handle({ ...event, time: new Date(timeMs) }, now));
    },
    sweep: (body) =>
      nextReport(() => {
        end = run(body, sweep);
      }),
    go_on: () => nextReport(goOn),
  };
}
