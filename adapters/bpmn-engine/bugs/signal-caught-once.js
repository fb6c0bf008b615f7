// A non-interrupting boundary event catches only the first of two signals.

import { flows, show } from './show.js';

await show(
  `<userTask id="task"/><endEvent id="end"/>
  <boundaryEvent id="event" attachedToRef="task" cancelActivity="false"><signalEventDefinition signalRef="go"/></boundaryEvent>
  ${flows('start task')}${flows('event end')}`,
  { end: 2 },
  { complete: ['go', 'go'] },
);
