// An error that one boundary event has caught is caught again by the next task's.

import { flows, show } from './show.js';

await show(
  `<subProcess id="sub"><startEvent id="inner"/>${flows('inner throw')}
    <endEvent id="throw"><errorEventDefinition errorRef="denied"/></endEvent></subProcess>
  <boundaryEvent id="first" attachedToRef="sub"><errorEventDefinition errorRef="denied"/></boundaryEvent>
  <userTask id="waits"/>
  <boundaryEvent id="second" attachedToRef="waits"><errorEventDefinition errorRef="denied"/></boundaryEvent>
  ${flows('start sub')}${flows('first waits')}`,
  { first: 1, second: 0 },
);
