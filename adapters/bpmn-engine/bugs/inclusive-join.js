// An inclusive join lets each token through, and does not merge them.

import { flows, show } from './show.js';

await show(
  `<parallelGateway id="fork"/><task id="task"/><inclusiveGateway id="join"/><endEvent id="end"/>
  ${flows('start fork task join end')}${flows('fork join')}`,
  { end: 1 },
);
