// One process instance, which is one bpmn-engine Engine.

import { Engine } from 'bpmn-engine';
import { SignalTask, Timers } from 'bpmn-elements';

/** @typedef {Record<string, unknown>} Variables */
/** @typedef {{ setTimeout: Function, clearTimeout: Function }} TimerFunctions */
/** @typedef {{ id: string, executionId: string, signal: () => void }} Waiting */

const TASK_TYPES = new Set(['bpmn:ServiceTask', 'bpmn:Task']);
const ELEMENTS = { ServiceTask: SignalTask };
// The default makes three loggers for every element of every instance.
const SILENT = { debug() {}, error() {}, warn() {} };

/**
 * Reads a model, which any number of instances can then share.
 * @param {string} source
 */
export async function parse(source) {
  /** @type {any} */
  const options = { source, elements: ELEMENTS, Logger: () => SILENT };
  /** @type {any[]} */
  const [definition] = await new Engine(options).getDefinitions();
  return definition.environment.options.source;
}

export class Instance {
  /**
   * @param {string} process
   * @param {Variables} variables what its conditions read
   * @param {TimerFunctions} timers
   * @param {() => void} onEvent is told of each of the engine's events, and may throw to stop it
   */
  constructor(process, variables, timers, onEvent) {
    this.process = process;
    this.variables = variables;
    this.timers = timers;
    /** @type {string[]} The tasks, none end events and process that ended since it was last asked. */
    this.completed = [];
    /** @type {Error | undefined} */
    this.error = undefined;
    this.hasEnded = false;
    this.listener = this.makeListener(onEvent);
    this.engine = this.makeEngine();
  }

  /** @param {any} model from `parse` */
  async start(model) {
    this.engine.addSource({ sourceContext: model });
    await this.engine.execute({ listener: this.listener });
  }

  /** Stops the engine, and gives its state. */
  async stop() {
    await this.engine.stop();
    return this.engine.getState();
  }

  /** @param {any} state from `stop`, in this process or another */
  async resume(state) {
    await this.engine.recover(state).resume({ listener: this.listener });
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

  /**
   * @param {() => void} onEvent
   * @returns {any}
   */
  makeListener(onEvent) {
    const emit = (/** @type {string} */ event, /** @type {any} */ api) => {
      onEvent();
      if (event === 'activity.end') {
        const isNoneEnd = api.type === 'bpmn:EndEvent' && !api.owner.eventDefinitions?.length;
        if (isNoneEnd || TASK_TYPES.has(api.type)) this.completed.push(api.id);
      } else if (event === 'process.end') {
        this.completed.push(api.id);
        this.hasEnded = true;
      }
    };
    return { emit };
  }

  makeEngine() {
    /** @type {any} */
    const options = {
      name: this.process,
      elements: ELEMENTS,
      Logger: () => SILENT,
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
