// One process instance, which is one bpmn-engine Engine.

import { EventEmitter } from 'node:events';
import { Engine } from 'bpmn-engine';
import { SignalTask, Timers } from 'bpmn-elements';

/** @typedef {Record<string, unknown>} Variables */
/** @typedef {{ setTimeout: Function, clearTimeout: Function }} TimerFunctions */
/** @typedef {{ id: string, executionId: string, signal: () => void }} Waiting */

const TASK_TYPES = new Set(['bpmn:ServiceTask', 'bpmn:Task']);

export class Instance {
  /**
   * @param {string} process
   * @param {Variables} variables what its conditions read
   * @param {TimerFunctions} timers
   */
  constructor(process, variables, timers) {
    this.process = process;
    this.variables = variables;
    this.timers = timers;
    /** @type {string[]} The tasks, none end events and process that ended since it was last asked. */
    this.completed = [];
    /** @type {Error | undefined} */
    this.error = undefined;
    this.hasEnded = false;
    this.listener = this.makeListener();
    this.engine = this.makeEngine();
  }

  /** @param {string} source */
  async start(source) {
    this.engine = this.makeEngine(source);
    await this.engine.execute({ listener: this.listener });
  }

  /** Saves the state as JSON, and carries on in a new engine that has nothing else. */
  async restore() {
    await this.engine.stop();
    const state = JSON.stringify(await this.engine.getState());
    this.engine = this.makeEngine().recover(JSON.parse(state));
    await this.engine.resume({ listener: this.listener });
  }

  /** @returns {Waiting[]} The service tasks that wait, at any depth. */
  waiting() {
    /** @type {Map<string, Waiting>} */
    const tasks = new Map();
    /** @type {any[]} */
    const open = this.engine.execution?.getPostponed() ?? [];
    for (const api of open) {
      if (api.type === 'bpmn:ServiceTask' || api.content.type === 'bpmn:ServiceTask') {
        tasks.set(api.executionId, api);
      } else if (api.content.isSubProcess) {
        open.push(...api.getPostponed().filter((/** @type {any} */ inner) => inner.id !== api.id));
      }
    }
    return [...tasks.values()];
  }

  makeListener() {
    const listener = new EventEmitter();
    listener.on('activity.end', ({ id, type, owner }) => {
      const isNoneEnd = type === 'bpmn:EndEvent' && !owner.eventDefinitions?.length;
      if (isNoneEnd || TASK_TYPES.has(type)) this.completed.push(id);
    });
    listener.on('process.end', ({ id }) => {
      this.completed.push(id);
      this.hasEnded = true;
    });
    return listener;
  }

  /** @param {string} [source] */
  makeEngine(source) {
    /** @type {any} */
    const options = {
      name: this.process,
      source,
      elements: { ServiceTask: SignalTask },
      timers: new (/** @type {any} */ (Timers))(this.timers),
      scripts: { register: () => undefined, getScript: this.condition.bind(this) },
    };
    const engine = new Engine(options);
    engine.on('error', (error) => (this.error ??= error));
    return engine;
  }

  /**
   * A flow's condition, as a script in which the instance's variables are plain names.
   * @param {string} _language
   * @param {any} flow
   */
  condition(_language, flow) {
    const body = flow.behaviour.conditionExpression?.body;
    if (!body) return undefined;
    return {
      execute: (/** @type {unknown} */ _scope, /** @type {Function} */ next) => {
        const evaluate = new Function(...Object.keys(this.variables), `return ${body};`);
        next(null, evaluate(...Object.values(this.variables)));
      },
    };
  }
}
