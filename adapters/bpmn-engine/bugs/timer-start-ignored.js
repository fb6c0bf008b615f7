// An event subprocess with a timer start event never starts.

import { flows, show, timer } from './show.js';

await show(
  `<userTask id="waits"/>${flows('start waits')}
  <subProcess id="handler" triggeredByEvent="true">
    <startEvent id="late">${timer('PT1S')}</startEvent>
    <endEvent id="handled"/>${flows('late handled')}</subProcess>`,
  { handled: 1 },
  { waitMs: 2000 },
);
