// Puts bpmn-engine behind twinrun's protocol (docs/protocol.md).

import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';
import FakeTimers from '@sinonjs/fake-timers';
import { Instance, parse } from './instance.js';

const HELLO = {
  version: 1,
  name: 'bpmn-engine',
  dialect: 'javascript',
  features: [
    ...['service-task', 'undefined-task', 'sub-process', 'none-throw'],
    ...['exclusive-gateway', 'parallel-gateway', 'inclusive-gateway', 'event-based-gateway'],
    ...['timer-event', 'error-event', 'terminate-event', 'link-event', 'catch-all'],
    ...['catch-event', 'boundary-event', 'non-interrupting', 'event-sub-process'],
    ...['loop', 'implicit-fork', 'implicit-merge', 'implicit-end', 'two-tokens', 'stuck-join'],
    ...['crossing-flow', 'overlapping-conditions', 'result-variables', 'restart'],
    ...['several-instances', 'unknown-target', 'ended-target'],
  ],
};

// A step of a generated case takes about 25, and seldom over 250.
const MOST_EVENTS_A_STEP = 2000;

// A stack is stored with its case, so it names no folder of this installation.
const PACKAGES = new URL('node_modules/', import.meta.url).href;

const clock = FakeTimers.install({ toFake: ['Date'] });

/** @typedef {{ dueMs: number, fire: () => void }} Timer */

/** Everything that one case makes. */
class World {
  /** @type {Map<string, unknown>} The model of each process. */
  models = new Map();
  /** @type {Map<string, Instance>} By label. */
  instances = new Map();
  /** @type {Map<string, number>} */
  handles = new Map();
  /** @type {Set<Timer>} */
  timers = new Set();
  eventsLeft = 0;

  // The clock jumps, and only then do the due timers fire, so they cannot be the fake clock's own.
  timerFunctions = {
    setTimeout: (/** @type {Function} */ callback, /** @type {number} */ delayMs, /** @type {unknown[]} */ ...rest) => {
      const timer = { dueMs: Date.now() + delayMs, fire: () => callback(...rest) };
      this.timers.add(timer);
      return timer;
    },
    clearTimeout: (/** @type {Timer} */ timer) => void this.timers.delete(timer),
  };

  /** @param {any} request */
  async run({ now_ms: nowMs, commands }) {
    clock.setSystemTime(nowMs);
    this.eventsLeft = MOST_EVENTS_A_STEP;
    const replies = [];
    try {
      for (const { ticket, command, files } of commands) {
        replies.push({ ticket, reply: await this.execute(command, files) });
      }
      await this.fireTimers();
    } catch (error) {
      if (this.eventsLeft >= 0) throw error;
    }
    if (this.eventsLeft < 0) return { replies, observation: {}, gave_up: true };
    return { replies, observation: this.observe() };
  }

  // The engine works within the call that wakes it, so only a throw can stop it.
  countEvent() {
    this.eventsLeft -= 1;
    if (this.eventsLeft < 0) throw new Error(`over ${MOST_EVENTS_A_STEP} events in one step`);
  }

  /**
   * @param {any} command
   * @param {Record<string, string>} files
   */
  async execute(command, files) {
    if (command.do === 'deploy') {
      for (const xml of Object.values(files)) {
        const model = await parse(xml);
        this.models.set(model.getProcesses()[0].id, model);
      }
      return 'accepted';
    }
    if (command.do === 'create') {
      const model = this.models.get(command.process);
      if (!model) return { rejected: 'NOT_FOUND' };
      const onEvent = () => this.countEvent();
      const instance = new Instance(command.process, command.variables ?? {}, this.timerFunctions, onEvent);
      this.instances.set(command.instance, instance);
      await instance.start(model);
      return 'accepted';
    }
    if (command.do !== 'complete_job') throw new Error(`no command ${command.do}`);
    for (const instance of this.instances.values()) {
      const task = instance.waiting().find((it) => this.handle(it.executionId) === command.at);
      if (task) {
        Object.assign(instance.variables, command.variables);
        task.signal();
        return 'accepted';
      }
    }
    return { rejected: 'NOT_FOUND' };
  }

  async fireTimers() {
    for (;;) {
      await nextTurn();
      const [timer] = [...this.timers].sort((a, b) => a.dueMs - b.dueMs);
      if (!timer || timer.dueMs > Date.now()) return;
      this.timers.delete(timer);
      this.countEvent();
      timer.fire();
    }
  }

  observe() {
    const instances = [];
    const completed = [];
    for (const [label, instance] of this.instances) {
      if (instance.error) throw instance.error;
      completed.push(...instance.completed.splice(0).map((element) => [label, element]));
      if (instance.hasEnded) {
        this.instances.delete(label);
        continue;
      }
      const children = instance.waiting().map(({ id, executionId }) => {
        const handle = this.handle(executionId);
        return { element: id, handle, job: { handle } };
      });
      instances.push({ label, root: { element: instance.process, handle: this.handle(label), children } });
    }
    return { instances, completed };
  }

  /** @param {any} choice */
  async schedule(choice) {
    const isRestart = choice.do === 'restart' && choice.of === 'leader';
    this.eventsLeft = MOST_EVENTS_A_STEP;
    for (const instance of isRestart ? this.instances.values() : []) await instance.restore();
    return { done: isRestart };
  }

  /** @param {string} name */
  handle(name) {
    if (!this.handles.has(name)) this.handles.set(name, this.handles.size + 1);
    return this.handles.get(name);
  }
}

let world = new World();

/** @param {any} request */
function answer(request) {
  if (request.hello) return HELLO;
  if (request.run) return world.run(request.run);
  if (request.schedule) return world.schedule(request.schedule);
  world = new World();
  clock.setSystemTime(request.reset.now_ms);
  return {};
}

for await (const line of createInterface({ input: process.stdin })) {
  let reply;
  try {
    reply = await answer(JSON.parse(line));
  } catch (/** @type {any} */ error) {
    const lines = String(error.stack ?? error.message).replaceAll(PACKAGES, '').split('\n');
    reply = { error: lines.slice(0, 4).join('\n'), kind: error.name ?? 'Error' };
  }
  process.stdout.write(`${JSON.stringify(reply)}\n`);
}
