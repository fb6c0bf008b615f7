// Two tokens reach a task with an interrupting timer, and one leaves by it.

import { flows, show, timer } from './show.js';

await show(
  `<parallelGateway id="fork"/><task id="a"/><task id="b"/><userTask id="waits"/>
  <boundaryEvent id="late" attachedToRef="waits">${timer('PT1S')}</boundaryEvent>
  ${flows('start fork a waits')}${flows('fork b waits')}`,
  { late: 2 },
  { waitMs: 3500 },
);
