// One process instance, which is one bpmn-engine Engine.

import { Engine } from 'bpmn-engine';
import { Environment, SignalTask, Timers } from 'bpmn-elements';

/** @typedef {Record<string, unknown>} Variables */
/** @typedef {{ setTimeout: Function, clearTimeout: Function }} TimerFunctions */
/** @typedef {{ id: string, executionId: string, content: { isMultiInstance?: boolean }, signal: () => void }} Waiting */

const TASK_TYPES = new Set(['bpmn:ServiceTask', 'bpmn:Task', 'bpmn:ScriptTask', 'bpmn:ReceiveTask']);
const ELEMENTS = { ServiceTask: SignalTask };
// The default makes three loggers for every element of every instance.
const SILENT = { debug() {}, error() {}, warn() {} };
const EXPRESSIONS = /** @type {any} */ (new Environment()).expressions;

/**
 * Reads a model, which any number of instances can then share.
 * @param {string} source
 * @param {string} [process] the one to start. The engine would start all, the called ones too.
 */
export async function parse(source, process) {
  /** @type {any} */
  const options = { source, elements: ELEMENTS, Logger: () => SILENT };
  /** @type {any[]} */
  const [definition] = await new Engine(options).getDefinitions();
  const model = definition.environment.options.source;
  for (const it of process ? model.getProcesses() : []) it.behaviour.isExecutable = it.id === process;
  return model;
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

  /**
   * Hands a message or a signal to all that wait for it, and says whether there were any. Sent to
   * the whole instance, it would be kept for events that only come to wait later.
   * @param {string} id that of the message or signal in the file
   * @param {Variables} payload
   */
  send(id, payload) {
    const waitsForIt = (/** @type {any} */ api) =>
      [api.owner, ...(api.owner.behaviour.eventDefinitions ?? [])].some(
        ({ behaviour }) => (behaviour.messageRef ?? behaviour.signalRef)?.id === id,
      );
    const receivers = this.open().filter(waitsForIt);
    if (receivers.length > 0) Object.assign(this.variables, payload);
    receivers.forEach((api) => api.signal({ id }));
    return receivers.length > 0;
  }

  /**
   * @param {Waiting} task
   * @param {Variables} variables
   */
  complete(task, variables) {
    Object.assign(this.variables, variables);
    // The engine tells of the end of a multi-instance activity, but not of its children's.
    if (task.content.isMultiInstance) this.completed.push(task.id);
    task.signal();
  }

  /** @returns {Waiting[]} The service tasks that wait, at any depth. */
  waiting() {
    return this.open()
      .filter((api) => api.owner.type === 'bpmn:ServiceTask')
      .flatMap((api) => (api.owner.behaviour.loopCharacteristics ? api.getExecuting() : [api]));
  }

  /** @returns {any[]} The activities that run, at any depth, each once. */
  open() {
    /** @type {any[]} */
    const open = this.engine.execution?.getPostponed() ?? [];
    for (const api of open) {
      if (api.content.isSubProcess) {
        open.push(...api.getPostponed().filter((/** @type {any} */ inner) => inner.id !== api.id));
      }
    }
    return [...new Map(open.map((api) => [api.executionId, api])).values()];
  }

  /**
   * @param {() => void} onEvent
   * @returns {any}
   */
  makeListener(onEvent) {
    const emit = (/** @type {string} */ event, /** @type {any} */ api) => {
      onEvent();
      if (event === 'activity.end' && !api.owner.behaviour.loopCharacteristics) {
        const isNoneEnd = api.type === 'bpmn:EndEvent' && !api.owner.eventDefinitions?.length;
        if (isNoneEnd || TASK_TYPES.has(api.type)) this.completed.push(api.id);
      } else if (event === 'process.end' && api.id === this.process) {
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
      scripts: { register: () => undefined, getScript: this.script.bind(this) },
      expressions: {
        ...EXPRESSIONS,
        // Names and timers come here too. Only a loop's cardinality is a list's length.
        resolveExpression: (/** @type {unknown} */ text, /** @type {unknown[]} */ ...rest) =>
          String(text).endsWith('.length') ? this.evaluate(String(text)) : EXPRESSIONS.resolveExpression(text, ...rest),
      },
    };
    const engine = new Engine(options);
    engine.on('error', (error) => (this.error ??= error));
    return engine;
  }

  /**
   * A flow's condition, or a task's script.
   * @param {string} _language
   * @param {any} element
   */
  script(_language, element) {
    const body = element.behaviour.conditionExpression?.body ?? element.behaviour.script;
    if (!body) return undefined;
    return { execute: (/** @type {unknown} */ _scope, /** @type {Function} */ next) => next(null, this.evaluate(body)) };
  }

  /** @param {string} source JavaScript in which the instance's variables are plain names */
  evaluate(source) {
    return new Function('variables', `with (variables) return ${source};`)(this.variables);
  }
}
