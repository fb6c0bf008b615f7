// What BPMN engines and other systems have in common: `hello`, `reset`, restarts and a log.

import { answersOf } from './log.js';
import { VERSION } from './protocol.js';

/** @import { Answers, Awaitable, Json } from './protocol.js' */
/** @import { EventLog } from './log.js' */

/**
 * A broken invariant. Its rule is part of a failure's signature, so it holds no data.
 * @typedef {{ rule: string, headline: string, details?: string[] }} Violation
 */

/**
 * What every system under test has. Any method may be asynchronous, and an exception fails the case.
 * @typedef {object} Adapter
 * @property {(worker: number) => Awaitable<Json>} hello Gives its `name` and what else it declares.
 * @property {(settings: Json, nowMs: number) => Awaitable<void>} reset Forgets everything, before a case.
 * @property {EventLog} [log] Its log, which stays the same object. The kit declares it.
 * @property {(choice: Json) => Awaitable<boolean>} [schedule] Carries out a choice, and says whether it could.
 * @property {() => Awaitable<string>} [save] With `hands_over`: all that another process needs to carry on.
 * @property {(saved: string) => Awaitable<void>} [resume] With `hands_over`: carries on. The kit calls `reset` first.
 * @property {(settings: Json, nowMs: number) => Awaitable<void>} [recover] With `survives_kill`: carries on from storage.
 * @property {() => Awaitable<Violation | undefined>} [audit] With `audits`: names an invariant that is broken now.
 */

/** The system refuses a command. A BPMN engine gives a type, such as `NOT_FOUND`; others any text. */
export class Rejected extends Error {}

/**
 * Calls a method that only some declarations need.
 * @param {any} adapter
 * @param {string} method
 * @param {unknown[]} parameters
 */
export function callDeclared(adapter, method, ...parameters) {
  if (!adapter[method]) throw new Error(`what this adapter declares needs the method \`${method}\``);
  return adapter[method](...parameters);
}

/**
 * The requests that every adapter answers.
 * @param {Adapter} adapter
 * @returns {Answers}
 */
export function sharedAnswers(adapter) {
  const hasLog = adapter.log !== undefined;
  return {
    hello: async ({ worker }) => ({ version: VERSION, log: hasLog, replays_all: hasLog, ...(await adapter.hello(worker)) }),
    async reset({ settings, now_ms: nowMs }) {
      await adapter.reset(settings, nowMs);
      return {};
    },
    async resume({ settings, now_ms: nowMs, saved }) {
      if (saved === undefined) {
        await callDeclared(adapter, 'recover', settings, nowMs);
      } else {
        await adapter.reset(settings, nowMs);
        await callDeclared(adapter, 'resume', saved);
      }
      return {};
    },
    save: async () => ({ saved: await callDeclared(adapter, 'save') }),
    schedule: async (choice) => ({ done: (await adapter.schedule?.(choice)) ?? false }),
    ...(adapter.log && answersOf(adapter.log)),
  };
}
