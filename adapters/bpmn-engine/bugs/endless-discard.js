// A branch that is not taken overflows the stack, if a boundary event there leads back to its task.

import { flows, show, timer } from './show.js';

await show(
  `<exclusiveGateway id="split"/><endEvent id="end"/><userTask id="retried"/>
  <boundaryEvent id="retry" attachedToRef="retried">${timer('PT1H')}</boundaryEvent>
  ${flows('start split')}${flows('split retried', false)}${flows('split end', true)}${flows('retry retried')}`,
  { end: 1 },
);
