// The second token to reach a link is lost.

import { flows, show } from './show.js';

await show(
  `<intermediateThrowEvent id="from"><linkEventDefinition name="again"/></intermediateThrowEvent>
  <intermediateCatchEvent id="to"><linkEventDefinition name="again"/></intermediateCatchEvent>
  <userTask id="waits"/>${flows('start from')}${flows('to waits from')}`,
  { from: 2, to: 2 },
  { complete: ['waits'] },
);
