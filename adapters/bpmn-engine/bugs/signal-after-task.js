// A boundary event catches a signal that is thrown after its task has completed.

import { flows, show } from './show.js';

const signal = '<signalEventDefinition signalRef="go"/>';

await show(
  `<task id="task"/><boundaryEvent id="event" attachedToRef="task">${signal}</boundaryEvent>
  <endEvent id="throw">${signal}</endEvent><endEvent id="caught"/>${flows('start task throw')}${flows('event caught')}`,
  { caught: 0 },
);
