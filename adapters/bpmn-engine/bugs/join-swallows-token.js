// A parallel join uses up two tokens of one flow at once, and so fires once for two on each.

import { flows, show } from './show.js';

await show(
  `<parallelGateway id="fork"/><exclusiveGateway id="left"/><exclusiveGateway id="right"/><parallelGateway id="join"/>
  <userTask id="a"/><userTask id="b"/><userTask id="c"/><userTask id="d"/>
  ${flows('start fork a left join')}${flows('fork b left')}${flows('fork c right join')}${flows('fork d right')}`,
  { left: 2, right: 2, join: 2 },
  { complete: ['a', 'b', 'c', 'd'] },
);
