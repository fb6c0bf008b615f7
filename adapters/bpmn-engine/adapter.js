// Puts bpmn-engine behind twinrun's protocol (docs/protocol.md).

import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';
import FakeTimers from '@sinonjs/fake-timers';
import { Instance, parse } from './instance.js';

const HELLO = {
  version: 1,
  name: 'bpmn-engine',
  dialect: 'javascript',
  hands_over: true,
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

// A stack is stored with its case, so it names no folder of this installation.
const PACKAGES = new URL('node_modules/', import.meta.url).href;

const clock = FakeTimers.install({ toFake: ['Date'] });

/** @typedef {{ dueMs: number, fire: () => void }} Timer */

/** Everything that one case makes. */
class World {
  /** @type {string[]} The XML that was deployed. */
  files = [];
  /** @type {Map<string, unknown>} The model of each process. */
  models = new Map();
  /** @type {Map<string, Instance>} By label. */
  instances = new Map();
  /** @type {Map<string, number>} */
  handles = new Map();
  /** @type {Set<Timer>} */
  timers = new Set();
  // Only `run` has a budget. Anywhere else, the time limit on a reply stops an endless engine.
  eventsLeft = Infinity;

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
  async run({ now_ms: nowMs, commands, budget }) {
    clock.setSystemTime(nowMs);
    this.eventsLeft = budget;
    const replies = [];
    try {
      for (const { ticket, command, files } of commands) {
        replies.push({ ticket, reply: await this.execute(command, files) });
      }
      await this.fireTimers();
    } catch (error) {
      if (this.eventsLeft >= 0) throw error;
    }
    if (this.eventsLeft < 0) return { replies, observation: {}, gave_up: true, spent: budget };
    this.eventsLeft = Infinity;
    return { replies, observation: this.observe() };
  }

  // The engine works within the call that wakes it, so only a throw can stop it.
  countEvent() {
    this.eventsLeft -= 1;
    if (this.eventsLeft < 0) throw new Error('the budget is spent');
  }

  /**
   * @param {any} command
   * @param {Record<string, string>} files
   */
  async execute(command, files) {
    if (command.do === 'deploy') {
      await this.deploy(Object.values(files));
      return 'accepted';
    }
    if (command.do === 'create') {
      const model = this.models.get(command.process);
      if (!model) return { rejected: 'NOT_FOUND' };
      await this.addInstance(command.instance, command.process, command.variables ?? {}).start(model);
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

  /** @param {string[]} files */
  async deploy(files) {
    this.files.push(...files);
    for (const xml of files) {
      const model = await parse(xml);
      this.models.set(model.getProcesses()[0].id, model);
    }
  }

  /**
   * @param {string} label
   * @param {string} process
   * @param {Record<string, unknown>} variables
   */
  addInstance(label, process, variables) {
    const instance = new Instance(process, variables, this.timerFunctions, () => this.countEvent());
    this.instances.set(label, instance);
    return instance;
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

  async save() {
    const instances = [];
    for (const [label, instance] of this.instances) {
      const { process, variables } = instance;
      instances.push({ label, process, variables, state: await instance.stop() });
    }
    return { saved: JSON.stringify({ files: this.files, handles: [...this.handles], instances }) };
  }

  /** @param {string} saved */
  async resume(saved) {
    const { files, handles, instances } = JSON.parse(saved);
    await this.deploy(files);
    this.handles = new Map(handles);
    for (const { label, process, variables, state } of instances) {
      await this.addInstance(label, process, variables).resume(state);
    }
    return {};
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
  if (request.save) return world.save();
  // A leader's restart is `save` and `resume`, and there is no follower.
  if (request.schedule) return { done: false };
  world = new World();
  clock.setSystemTime((request.reset ?? request.resume).now_ms);
  return request.resume ? world.resume(request.resume.saved) : {};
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
