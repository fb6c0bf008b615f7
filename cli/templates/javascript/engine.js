// A toy engine for chains of service tasks. It is event-sourced: only `replay` changes its state.

const EMPTY = '{"PROCESSES": {}, "INSTANCES": {}, "KEYS": {"last": 0}}';

/**
 * An attribute of each element with this name. A real engine has a parser for XML.
 * @param {string} xml
 * @param {string} element
 * @param {string} attribute
 */
function attributes(xml, element, attribute) {
  return [...xml.matchAll(new RegExp(`<${element}\\b[^>]*? ${attribute}="([^"]*)"`, 'g'))].map((it) => it[1]);
}

export class ToyEngine {
  /** @type {string[][]} */
  completed = [];

  /**
   * @param {string | undefined} snapshot
   * @param {(entry: string) => void} onEvent
   */
  constructor(snapshot, onEvent = () => {}) {
    /** @type {Record<string, Record<string, any>>} */
    this.tables = JSON.parse(snapshot ?? EMPTY);
    this.onEvent = onEvent;
  }

  /** @param {string} xml */
  deploy(xml) {
    const [sources, targets] = ['sourceRef', 'targetRef'].map((end) => attributes(xml, 'sequenceFlow', end));
    const chain = attributes(xml, 'startEvent', 'id');
    for (let flow; (flow = sources.indexOf(chain[chain.length - 1])) >= 0; ) chain.push(targets[flow]);
    this.emit({ type: 'deployed', process: attributes(xml, 'process', 'id')[0], chain });
  }

  /**
   * @param {string} label
   * @param {string} process
   */
  create(label, process) {
    this.emit({ type: 'created', label, process });
    this.moveOn(label);
  }

  /** @param {string} label */
  completeTask(label) {
    this.completed.push([label, this.elementOf(label)]);
    this.moveOn(label);
  }

  /** @param {string} label */
  cancel(label) {
    this.emit({ type: 'ended', label });
  }

  /**
   * @param {string} label
   * @returns {string}
   */
  elementOf(label) {
    const { process, place } = this.tables.INSTANCES[label];
    return this.tables.PROCESSES[process][place];
  }

  /** @param {string} label */
  moveOn(label) {
    this.emit({ type: 'moved', label });
    const { process } = this.tables.INSTANCES[label];
    if (this.elementOf(label) === this.tables.PROCESSES[process].at(-1)) {
      this.completed.push([label, this.elementOf(label)], [label, process]);
      this.emit({ type: 'ended', label });
    }
  }

  /** @param {object} event */
  emit(event) {
    const entry = JSON.stringify({ ...event, key: this.tables.KEYS.last + 1 });
    this.replay(entry);
    this.onEvent(entry);
  }

  /** @param {string} entry */
  replay(entry) {
    const { type, key, label, process, chain } = JSON.parse(entry);
    const { PROCESSES, INSTANCES, KEYS } = this.tables;
    KEYS.last = key;
    if (type === 'deployed') PROCESSES[process] = chain;
    if (type === 'created') INSTANCES[label] = { key, process, place: 0 };
    if (type === 'moved') Object.assign(INSTANCES[label], { place: INSTANCES[label].place + 1, job: key });
    if (type === 'ended') delete INSTANCES[label];
  }

  state() {
    return this.tables;
  }
}
