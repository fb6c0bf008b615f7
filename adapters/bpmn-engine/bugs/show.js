// Runs a small process on bpmn-engine alone, and compares what ended with what BPMN requires.

import { EventEmitter } from 'node:events';
import FakeTimers from '@sinonjs/fake-timers';
import { Engine } from 'bpmn-engine';

/**
 * Sequence flows along a chain of ids, with an optional condition on the first.
 * @param {string} chain such as 'start a end'
 * @param {boolean} [condition]
 */
export function flows(chain, condition) {
  const ids = chain.split(' ');
  const script = `<conditionExpression xsi:type="tFormalExpression" language="js">next(null, ${condition})</conditionExpression>`;
  const flow = (/** @type {string} */ target, /** @type {number} */ index) =>
    `<sequenceFlow id="${ids[index]}-${target}" sourceRef="${ids[index]}" targetRef="${target}">` +
    `${index === 0 && condition !== undefined ? script : ''}</sequenceFlow>`;
  return ids.slice(1).map(flow).join('');
}

/**
 * A timer's definition.
 * @param {string} duration such as 'PT1S'
 */
export function timer(duration) {
  const value = `<timeDuration xsi:type="tFormalExpression">${duration}</timeDuration>`;
  return `<timerEventDefinition>${value}</timerEventDefinition>`;
}

/**
 * Starts the process, completes the given user tasks or sends the given signals in order, and waits. Exits with 1 if the bug shows.
 * @param {string} content the process's elements
 * @param {Record<string, number>} expected how often each of these elements must end
 * @param {{ complete?: string[], waitMs?: number }} [options]
 */
export async function show(content, expected, { complete = [], waitMs = 100 } = {}) {
  const source = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="bug"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
    <error id="denied" errorCode="denied"/><signal id="go" name="go"/>
    <process id="process" isExecutable="true"><startEvent id="start"/>${content}</process></definitions>`;
  const actual = Object.fromEntries(Object.keys(expected).map((id) => [id, 0]));
  const wanted = JSON.stringify(expected);
  const end = (/** @type {string} */ got) => {
    console.log(`expected ${wanted}\nactual   ${got}`);
    process.exit(wanted === got ? 0 : 1);
  };
  // On a real clock, a millisecond may pass between two readings, and a timer of no length is then not yet due.
  const clock = FakeTimers.install({ toFake: ['Date', 'setTimeout', 'clearTimeout'], shouldClearNativeTimers: true });
  const listener = new EventEmitter().on('activity.end', ({ id }) => id in actual && (actual[id] += 1));
  try {
    const engine = new Engine({ name: 'bug', source }).on('error', (error) => end(String(error)));
    const execution = await engine.execute({ listener });
    for (const id of complete) execution.signal({ id });
  } catch (error) {
    end(String(error));
  }
  await clock.tickAsync(waitMs);
  end(JSON.stringify(actual));
}
