// An event-based gateway takes a second flow, if its first timer is due at once.

import { flows, show, timer } from './show.js';

await show(
  `<eventBasedGateway id="race"/><endEvent id="end"/>
  <intermediateCatchEvent id="now">${timer('PT0S')}</intermediateCatchEvent>
  <intermediateCatchEvent id="late">${timer('PT1S')}</intermediateCatchEvent>
  ${flows('start race now end')}${flows('race late end')}`,
  { end: 1 },
  { waitMs: 2000 },
);
