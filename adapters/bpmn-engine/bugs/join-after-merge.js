// A parallel join does not wait for a branch that ends in an exclusive merge.

import { flows, show } from './show.js';

await show(
  `<parallelGateway id="fork"/><exclusiveGateway id="split"/><userTask id="waits"/>
  <exclusiveGateway id="merge"/><parallelGateway id="join"/><endEvent id="end"/>
  ${flows('start fork split')}${flows('split waits merge join end', true)}
  ${flows('split merge', false)}${flows('fork join')}`,
  { waits: 0, end: 0 },
);
