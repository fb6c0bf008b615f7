// Puts the engine behind twinrun's protocol.

import { ToyEngine } from './engine.js';
import { MemoryLog, Rejected, Unsupported, engineAnswers, serve } from './twinrun-kit/index.js';

const FEATURES = ['service-task', 'several-instances', 'cancel', 'unknown-target', 'restart', 'snapshot'];

// twinrun replays the log on a replica in another process, and compares the two states.
const log = new MemoryLog((snapshot) => new ToyEngine(snapshot));
/** @type {ToyEngine} */
let engine;

/** @param {string | undefined} snapshot */
function start(snapshot) {
  engine = new ToyEngine(snapshot, (entry) => log.append(entry, engine.state()));
}

/**
 * The label of the instance that has this handle.
 * @param {string} field
 * @param {number} handle
 */
function find(field, handle) {
  const found = Object.entries(engine.state().INSTANCES).find(([, instance]) => instance[field] === handle);
  if (!found) throw new Rejected('NOT_FOUND');
  return found[0];
}

/** @type {import('./twinrun-kit/index.js').Engine} */
const adapter = {
  log,

  hello: () => ({ name: 'my-engine', dialect: 'javascript', features: FEATURES, hands_over: true }),

  reset() {
    log.clear();
    start(undefined);
  },

  // The toy engine has no clock.
  setClock() {},

  execute(command, files) {
    switch (command.do) {
      case 'deploy':
        return Object.values(files).forEach((xml) => engine.deploy(xml));
      case 'create':
        if (!Object.hasOwn(engine.state().PROCESSES, command.process)) throw new Rejected('NOT_FOUND');
        return engine.create(command.instance, command.process);
      case 'complete_job':
        return engine.completeTask(find('job', command.at));
      case 'cancel':
        return engine.cancel(find('key', command.at));
      default:
        throw new Unsupported(`the engine has no command ${command.do}`);
    }
  },

  // The toy engine works within each command. Yours may fire timers here, and spend a `Budget`.
  work() {},

  observe() {
    const instances = Object.entries(engine.state().INSTANCES).map(([label, { key, process, job }]) => {
      const task = { element: engine.elementOf(label), handle: job, job: { handle: job } };
      return { label, root: { element: process, handle: key, children: [task] } };
    });
    return { instances, completed: engine.completed.splice(0) };
  },

  schedule(choice) {
    const isSnapshot = choice.do === 'snapshot' && choice.of === 'leader';
    if (isSnapshot) log.addSnapshot(JSON.stringify(engine.state()));
    return isSnapshot;
  },

  save: () => log.save(),

  resume(saved) {
    const { snapshot, tail } = log.load(saved);
    start(snapshot);
    tail.forEach((entry) => engine.replay(entry));
  },
};

await serve(engineAnswers(adapter));
