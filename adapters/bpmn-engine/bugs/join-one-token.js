// A parallel join fires on one token, when an exclusive gateway did not take its other flow.

import { flows, show } from './show.js';

await show(
  `<exclusiveGateway id="split"/><task id="task"/><parallelGateway id="join"/><endEvent id="end"/>
  ${flows('start split')}${flows('split task join end', true)}${flows('split join', false)}`,
  { task: 1, end: 0 },
);
