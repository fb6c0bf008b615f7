// A BPMN engine.

import { Rejected, callDeclared, sharedAnswers } from './adapter.js';

/** @import { Answers, Awaitable, Json } from './protocol.js' */
/** @import { Adapter, Violation } from './adapter.js' */

/**
 * A live element instance. A task that waits has a `job` or a `user_task`, with a `handle` in it.
 * @typedef {{ element: string, handle: number, children?: Active[], job?: Json, user_task?: Json,
 *   variables?: Json, version?: number, incidents?: Json[], awaits?: Json[] }} Active
 */

/**
 * The live instances, and the label and element of all that completed since the last observation.
 * @typedef {{ instances?: { label: string, root: Active }[], completed?: string[][],
 *   results?: [string, Json][] }} Observation
 */

/**
 * At each `run` the kit calls the first four in order.
 * @typedef {object} EngineMethods
 * @property {(nowMs: number) => Awaitable<void>} setClock Moves the engine's clock.
 * @property {(command: Json, files: Record<string, string>) => Awaitable<Json[] | void>} execute Takes one command,
 *   or throws `Rejected`. Only `activate_jobs` returns something: its jobs.
 * @property {() => Awaitable<void>} work Works until idle, due timers included.
 * @property {() => Awaitable<Observation>} observe Shows the live instances, and what has completed since the last call.
 * @property {Budget} [budget] Without one, only the time limit on a reply stops an engine that never goes idle.
 * @property {() => Awaitable<Violation | undefined>} [leftover] With `leftovers`: names what is still stored.
 */

/** @typedef {Adapter & EngineMethods} Engine Its `hello` declares `features`. */

/** The work that is left to the current `run`. */
export class Budget {
  left = Infinity;

  /** Call this for each of the engine's internal steps. It throws to stop one that never goes idle. */
  spend() {
    this.left -= 1;
    if (this.left < 0) throw new Error('the budget is spent');
  }
}

/**
 * Gives each of an engine's ids a number when it is first looked up, so that handles rise with age.
 * @extends {Map<string, number>}
 */
export class Handles extends Map {
  /** @param {string} id */
  of(id) {
    const handle = this.get(id) ?? this.size + 1;
    this.set(id, handle);
    return handle;
  }
}

/**
 * The requests that an engine answers, for `serve`.
 * @param {Engine} engine
 * @returns {Answers}
 */
export function engineAnswers(engine) {
  return {
    ...sharedAnswers(engine),
    run: (request) => run(engine, request),
    leftover: async () => ({ violation: await callDeclared(engine, 'leftover') }),
  };
}

/**
 * @param {Engine} engine
 * @param {Json} request
 */
async function run(engine, request) {
  const budget = engine.budget ?? new Budget();
  const replies = [];
  // A run with `steps` has no budget.
  budget.left = request.steps === undefined ? request.budget : Infinity;
  try {
    await engine.setClock(request.now_ms);
    for (const { ticket, command, files = {} } of request.commands) {
      replies.push({ ticket, reply: await replyTo(engine, command, files) });
    }
    await engine.work();
  } catch (error) {
    // The engine may have caught what `spend` threw, or wrapped it, so the budget itself decides.
    if (budget.left >= 0) {
      budget.left = Infinity;
      throw error;
    }
  }
  const isSpent = budget.left < 0;
  budget.left = Infinity;
  if (isSpent) return { replies, observation: {}, gave_up: true, spent: request.budget };
  return { replies, observation: await engine.observe(), violation: await engine.audit?.() };
}

/**
 * @param {Engine} engine
 * @param {Json} command
 * @param {Record<string, string>} files
 */
async function replyTo(engine, command, files) {
  try {
    const jobs = await engine.execute(command, files);
    return jobs ? { jobs } : 'accepted';
  } catch (error) {
    if (error instanceof Rejected) return { rejected: error.message };
    throw error;
  }
}
