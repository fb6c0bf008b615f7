// An event subprocess whose error start event names no error catches nothing.

import { flows, show } from './show.js';

await show(
  `<endEvent id="throw"><errorEventDefinition errorRef="denied"/></endEvent>${flows('start throw')}
  <subProcess id="handler" triggeredByEvent="true">
    <startEvent id="catch"><errorEventDefinition/></startEvent>
    <endEvent id="handled"/>${flows('catch handled')}</subProcess>`,
  { handled: 1 },
);
