// An error that an event subprocess throws on starts that subprocess again, and the engine throws.

import { flows, show } from './show.js';

await show(
  `<subProcess id="sub"><startEvent id="inner"/>${flows('inner throw')}
    <endEvent id="throw"><errorEventDefinition errorRef="denied"/></endEvent>
    <subProcess id="handler" triggeredByEvent="true">
      <startEvent id="catch"><errorEventDefinition errorRef="denied"/></startEvent>${flows('catch rethrow')}
      <endEvent id="rethrow"><errorEventDefinition errorRef="denied"/></endEvent></subProcess></subProcess>
  <boundaryEvent id="outer" attachedToRef="sub"><errorEventDefinition errorRef="denied"/></boundaryEvent>
  ${flows('start sub')}`,
  { outer: 1 },
);
