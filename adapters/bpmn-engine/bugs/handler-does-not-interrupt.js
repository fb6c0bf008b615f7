// A task can still be completed after an error event subprocess has interrupted its scope.

import { flows, show } from './show.js';

await show(
  `<userTask id="waits"/><endEvent id="throw"><errorEventDefinition errorRef="denied"/></endEvent>
  ${flows('start waits')}${flows('start throw')}
  <subProcess id="handler" triggeredByEvent="true">
    <startEvent id="catch"><errorEventDefinition errorRef="denied"/></startEvent>
    <endEvent id="handled"/>${flows('catch handled')}</subProcess>`,
  { handled: 1, waits: 0 },
  { complete: ['waits'] },
);
