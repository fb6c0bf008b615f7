// Two flows between the same two nodes carry one token.

import { flows, show } from './show.js';

await show(
  `<parallelGateway id="fork"/><task id="task"/>${flows('start fork task')}
  <sequenceFlow id="twin" sourceRef="fork" targetRef="task"/>`,
  { task: 2 },
);
