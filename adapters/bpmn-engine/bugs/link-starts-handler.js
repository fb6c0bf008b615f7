// A link inside an event subprocess starts that subprocess again, and the engine throws.

import { flows, show } from './show.js';

await show(
  `<endEvent id="throw"><errorEventDefinition errorRef="denied"/></endEvent>${flows('start throw')}
  <subProcess id="handler" triggeredByEvent="true">
    <startEvent id="catch"><errorEventDefinition errorRef="denied"/></startEvent>
    <intermediateThrowEvent id="from"><linkEventDefinition name="on"/></intermediateThrowEvent>
    <intermediateCatchEvent id="to"><linkEventDefinition name="on"/></intermediateCatchEvent>
    <endEvent id="handled"/>${flows('catch from')}${flows('to handled')}</subProcess>`,
  { handled: 1 },
);
