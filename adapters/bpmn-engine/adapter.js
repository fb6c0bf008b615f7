// Puts bpmn-engine behind twinrun's protocol (docs/protocol.md).

import { setImmediate as nextTurn } from 'node:timers/promises';
import FakeTimers from '@sinonjs/fake-timers';
import { Budget, Handles, Rejected, engineAnswers, serve } from '../kits/javascript/index.js';
import { Instance, parse } from './instance.js';

/** @import { Engine, Json } from '../kits/javascript/index.js' */

const HELLO = {
  name: 'bpmn-engine',
  dialect: 'javascript',
  hands_over: true,
  ignores_keys: true,
  excludes: [
    // The engine does not tell when the child of a loop completes, if that does not wait for us.
    ...['task+multi-instance', 'script-task+multi-instance', 'receive-task+multi-instance'],
    // We hand a message or a signal only to an activity that runs.
    ...['event-start-message', 'event-start-signal', 'event-start-message-non-interrupting'],
    ...['event-start-signal-non-interrupting'],
    // A caller shares its variables with what it calls, so nothing may run beside a call or end it.
    ...['call-activity with fork', 'call-activity with parallel-multi-instance'],
    ...['call-activity with boundary-event', 'call-activity with event-sub-process'],
  ],
  features: [
    ...['service-task', 'undefined-task', 'sub-process', 'none-throw'],
    ...['exclusive-gateway', 'parallel-gateway', 'inclusive-gateway', 'event-based-gateway'],
    ...['timer-event', 'error-event', 'terminate-event', 'link-event', 'catch-all'],
    ...['script-task', 'receive-task', 'message-event', 'signal-event', 'signal-throw'],
    ...['call-activity', 'parallel-multi-instance', 'sequential-multi-instance'],
    ...['catch-event', 'boundary-event', 'non-interrupting', 'event-sub-process'],
    ...['loop', 'implicit-fork', 'implicit-merge', 'implicit-end', 'two-tokens', 'stuck-join'],
    ...['crossing-flow', 'overlapping-conditions', 'result-variables', 'restart'],
    ...['several-instances', 'unknown-target', 'ended-target'],
  ],
};

const clock = FakeTimers.install({ toFake: ['Date'] });

/** @typedef {{ dueMs: number, fire: () => void }} Timer */

/** @implements {Engine} */
class BpmnEngine {
  /** @type {string[]} The XML that was deployed. */
  files = [];
  /** @type {Map<string, any>} The model of each process. */
  models = new Map();
  /** @type {Map<string, Instance>} By label. */
  instances = new Map();
  handles = new Handles();
  /** @type {Set<Timer>} */
  timers = new Set();
  budget = new Budget();

  // The clock jumps, and only then do the due timers fire, so they cannot be the fake clock's own.
  timerFunctions() {
    const { timers } = this;
    return {
      setTimeout(/** @type {Function} */ callback, /** @type {number} */ delayMs, /** @type {unknown[]} */ ...rest) {
        const timer = { dueMs: Date.now() + delayMs, fire: () => callback(...rest) };
        timers.add(timer);
        return timer;
      },
      clearTimeout: (/** @type {Timer} */ timer) => void timers.delete(timer),
    };
  }

  hello() {
    return HELLO;
  }

  /**
   * @param {Json} _settings
   * @param {number} nowMs
   */
  reset(_settings, nowMs) {
    this.files = [];
    for (const collection of [this.models, this.instances, this.handles]) collection.clear();
    // An instance of the last case may still set a timer, which must not reach this one.
    this.timers = new Set();
    this.setClock(nowMs);
  }

  /** @param {number} nowMs */
  setClock(nowMs) {
    clock.setSystemTime(nowMs);
  }

  /**
   * @param {Json} command
   * @param {Record<string, string>} files
   */
  async execute(command, files) {
    const { variables = {} } = command;
    switch (command.do) {
      case 'deploy':
        return this.deploy(Object.values(files));
      case 'create':
        if (!this.models.has(command.process)) throw new Rejected('NOT_FOUND');
        return this.addInstance(command.instance, command.process, variables).start(this.models.get(command.process));
      case 'complete_job':
        return this.complete(command.at, variables);
      case 'publish_message':
        // The client picks the instance that gets a message: here, the oldest of those that wait for it.
        return void this.senders('bpmn:Message', command.name, variables).some((send) => send());
      case 'broadcast_signal':
        return this.senders('bpmn:Signal', command.name, variables).forEach((send) => send());
      default:
        throw new Error(`no command ${command.do}`);
    }
  }

  /**
   * @param {number} handle
   * @param {Json} variables
   */
  complete(handle, variables) {
    for (const instance of this.instances.values()) {
      const task = instance.waiting().find((it) => this.handles.of(it.executionId) === handle);
      if (task) return instance.complete(task, variables);
    }
    throw new Rejected('NOT_FOUND');
  }

  /**
   * For each instance whose file has this message or signal, a function that sends it there.
   * @param {string} type
   * @param {string} name
   * @param {Json} variables
   */
  senders(type, name, variables) {
    return [...this.instances.values()].flatMap((instance) => {
      /** @type {any[]} */
      const elements = this.models.get(instance.process).getActivities();
      const id = elements.find((it) => it.type === type && it.name === name)?.id;
      return id && !instance.hasEnded ? [() => instance.send(id, variables)] : [];
    });
  }

  /** @param {string[]} files */
  async deploy(files) {
    this.files.push(...files);
    for (const xml of files) {
      for (const [, id] of xml.matchAll(/<process id="([^"]*)"/g)) this.models.set(id, await parse(xml, id));
    }
  }

  /**
   * @param {string} label
   * @param {string} process
   * @param {Record<string, unknown>} variables
   */
  addInstance(label, process, variables) {
    const instance = new Instance(process, variables, this.timerFunctions(), () => this.budget.spend());
    this.instances.set(label, instance);
    return instance;
  }

  async work() {
    for (;;) {
      await nextTurn();
      const [timer] = [...this.timers].sort((a, b) => a.dueMs - b.dueMs);
      if (!timer || timer.dueMs > Date.now()) return;
      this.timers.delete(timer);
      this.budget.spend();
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
        const handle = this.handles.of(executionId);
        return { element: id, handle, job: { handle } };
      });
      instances.push({ label, root: { element: instance.process, handle: this.handles.of(label), children } });
    }
    return { instances, completed };
  }

  async save() {
    const instances = [];
    for (const [label, instance] of this.instances) {
      const { process, variables } = instance;
      instances.push({ label, process, variables, state: await instance.stop() });
    }
    return JSON.stringify({ files: this.files, handles: [...this.handles], instances });
  }

  /** @param {string} saved */
  async resume(saved) {
    const { files, handles, instances } = JSON.parse(saved);
    await this.deploy(files);
    this.handles = new Handles(handles);
    for (const { label, process, variables, state } of instances) {
      await this.addInstance(label, process, variables).resume(state);
    }
  }
}

await serve(engineAnswers(new BpmnEngine()));
