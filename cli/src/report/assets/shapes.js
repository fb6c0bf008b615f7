// BPMN's shapes and lines, as SVG.

import { svg } from './dom.js';

const CHARACTER_WIDTH = 6.3;
const LINE_HEIGHT = 14;
const ENVELOPE = 'M-8-5.5h16v11h-16zM-8-5.5l8 6 8-6';
const REWIND = 'M0-5v10l-8-5zM7-5v10l-7-5z';

/** Symbols about 18 wide, centred on the origin, by marker or by kind of element. */
const SYMBOLS = new Map(Object.entries({
  message: ENVELOPE,
  timer: 'M-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0M0-6V0h5',
  signal: 'M0-9l8 14h-16z',
  error: 'M-8 7l4-14 6 8 6-8-4 14-6-8z',
  escalation: 'M0-9l7 16-7-6-7 6z',
  link: 'M-7-3h8v-4l7 7-7 7v-4h-8z',
  conditional: 'M-6-8h12v16h-12zM-4-4h8M-4 0h8M-4 4h8',
  compensate: REWIND,
  cancel: 'M-6-6l12 12M6-6l-12 12',
  terminate: 'M-10 0a10 10 0 1 0 20 0a10 10 0 1 0-20 0',
  parallel: 'M-4-5v10M0-5v10M4-5v10',
  sequential: 'M-5-4h10M-5 0h10M-5 4h10',
  loop: 'M-3 4a5 5 0 1 1 5 1M-7 4h4v-4',
  adHoc: 'M-7 1q3.5-6 7-1t7-1',
  collapsed: 'M-6-6h12v12h-12zM0-4v8M-4 0h8',
  exclusiveGateway: 'M-8-8l16 16M8-8l-16 16',
  parallelGateway: 'M0-11v22M-11 0h22',
  inclusiveGateway: 'M-11 0a11 11 0 1 0 22 0a11 11 0 1 0-22 0',
  complexGateway: 'M0-11v22M-11 0h22M-8-8l16 16M8-8l-16 16',
  eventBasedGateway: 'M-13 0a13 13 0 1 0 26 0a13 13 0 1 0-26 0M0-8l8 6-3 9h-10l-3-9z',
  sendTask: ENVELOPE,
  receiveTask: ENVELOPE,
  userTask: 'M-3-4a3 3 0 1 0 6 0a3 3 0 1 0-6 0M-7 7q0-7 7-7t7 7z',
  serviceTask: 'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0M0-7v3M0 4v3M-7 0h3M4 0h3M-5-5l2 2M3 3l2 2M5-5l-2 2M-3 3l-2 2',
  scriptTask: 'M-5-7h11l-2 14h-11zM-3-3h6M-3 0h6M-4 3h6',
  businessRuleTask: 'M-8-6h16v12h-16zM-8-2h16M-8 2h16M-3-2v8',
}));

/** @type {(name: string, x: number, y: number, kind?: string) => Content} */
function symbol(name, x, y, kind = '') {
  const d = SYMBOLS.get(name);
  return d && svg('path', { d, class: `symbol ${kind}`, transform: `translate(${x} ${y})` });
}

/**
 * A text in lines that fit a width, at most as many as fit a height.
 * @type {(text: string, width: number, height: number) => string[]}
 */
function wrap(text, width, height) {
  const room = Math.max(4, Math.floor(width / CHARACTER_WIDTH));
  const line = new RegExp(`\\S.{0,${room - 1}}(?=\\s|$)|\\S{${room}}`, 'gu');
  const lines = text.match(line) ?? [];
  const most = Math.max(1, Math.floor(height / LINE_HEIGHT));
  return lines.length > most ? [...lines.slice(0, most - 1), `${lines[most - 1]}…`] : lines;
}

/** @type {(text: string | null, room: Bounds, atTop: boolean) => Content} */
function caption(text, room, atTop) {
  const lines = wrap(text ?? '', room.width, room.height);
  const top = room.y + (atTop ? 0 : (room.height - lines.length * LINE_HEIGHT) / 2);
  const x = room.x + room.width / 2;
  const spans = lines.map((line, n) => svg('tspan', { x, y: top + 11 + n * LINE_HEIGHT }, [line]));
  return lines.length > 0 && svg('text', {}, spans);
}

/**
 * A label outside its shape: where the file puts it, or else below a point.
 * @type {(drawn: Drawn, below: Point) => Content}
 */
function outerCaption({ name, label }, below) {
  const { x, y } = label ? { x: label.x + label.width / 2, y: label.y } : below;
  const width = Math.max(100, label?.width ?? 0);
  return caption(name, { x: x - width / 2, y, width, height: 6 * LINE_HEIGHT }, true);
}

/** @type {(shape: Shape, x: number, y: number) => Content[]} */
function eventParts({ kind, bounds, markers }, x, y) {
  const r = Math.min(bounds.width, bounds.height) / 2;
  const throws = kind === 'endEvent' || kind === 'intermediateThrowEvent';
  return [
    svg('circle', { cx: x, cy: y, r, class: kind === 'endEvent' ? 'body thick' : 'body' }),
    !/^(start|end)/.test(kind) && svg('circle', { cx: x, cy: y, r: Math.max(0, r - 3), class: 'ring' }),
    symbol(markers[0], x, y, throws ? 'solid' : ''),
  ];
}

/** @type {(shape: Shape, x: number) => Content[]} */
function activityParts({ kind, name, bounds, markers }, x) {
  const isExpanded = /ubProcess|transaction|callActivity/.test(kind) && !markers.includes('collapsed');
  const room = { x: bounds.x + 4, y: bounds.y + 5, width: bounds.width - 8, height: bounds.height - 10 };
  const first = x - (markers.length - 1) * 9;
  return [
    svg('rect', { ...bounds, rx: 10, class: `body${kind === 'callActivity' ? ' thick' : ''}${isExpanded ? ' hollow' : ''}` }),
    symbol(kind, bounds.x + 14, bounds.y + 13, kind === 'sendTask' ? 'solid' : ''),
    ...markers.map((marker, n) => symbol(marker, first + n * 18, bounds.y + bounds.height - 10)),
    caption(name, room, isExpanded),
  ];
}

/** @type {(shape: Shape) => Content[]} */
function poolParts({ name, bounds }) {
  const turned = { x: 0, y: 0, width: bounds.height, height: 30 };
  const transform = `translate(${bounds.x} ${bounds.y + bounds.height}) rotate(-90)`;
  const isUpright = bounds.height > bounds.width;
  return [
    svg('rect', { ...bounds, class: 'frame' }),
    isUpright ? caption(name, { ...bounds, height: 30 }, false) : svg('g', { transform }, [caption(name, turned, false)]),
  ];
}

/** @type {(shape: Shape) => Content[]} */
function shapeParts(shape) {
  const { kind, bounds } = shape;
  const { x: left, y: top, width, height } = bounds;
  const [x, y] = [left + width / 2, top + height / 2];
  const label = outerCaption(shape, { x, y: top + height + 6 });
  if (kind.endsWith('Event')) return [...eventParts(shape, x, y), label];
  if (kind.endsWith('Gateway')) {
    const d = `M${x} ${top}L${left + width} ${y} ${x} ${top + height} ${left} ${y}z`;
    return [svg('path', { d, class: 'body' }), symbol(kind, x, y, kind === 'eventBasedGateway' ? '' : 'thick'), label];
  }
  if (kind === 'participant' || kind === 'lane') return poolParts(shape);
  if (kind === 'textAnnotation') {
    const d = `M${left + 10} ${top}h-10v${height}h10`;
    return [svg('path', { d, class: 'frame' }), caption(shape.name, bounds, false)];
  }
  if (kind === 'group' || kind.startsWith('data')) return [svg('rect', { ...bounds, rx: 4, class: `frame ${kind}` }), label];
  return activityParts(shape, x);
}

/** @type {(shape: Shape) => SVGElement} */
export function drawShape(shape) {
  const title = svg('title', {}, [[shape.name, `${shape.kind} ${shape.element}`].filter(Boolean).join('\n')]);
  return svg('g', { class: shape.is_dashed ? 'shape dashed' : 'shape' }, [title, ...shapeParts(shape)]);
}

/** @type {(d: string, from: Point, to: Point, at: Point, kind: string) => SVGElement} */
function alongLine(d, from, to, at, kind) {
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  return svg('path', { d, class: kind, transform: `translate(${at.x} ${at.y}) rotate(${degrees})` });
}

/** @type {(edge: Edge) => SVGElement} */
export function drawEdge(edge) {
  const corners = edge.waypoints;
  const [before, last] = corners.slice(-2);
  const isFlow = edge.kind.endsWith('Flow');
  return svg('g', { class: `edge ${isFlow ? edge.kind : 'association'}` }, [
    svg('polyline', { points: corners.map(({ x, y }) => `${x},${y}`).join(' ') }),
    isFlow && alongLine('M0 0l-9-4v8z', before, last, last, 'arrow'),
    edge.is_default && alongLine('M7 5l6-10', corners[0], corners[1], corners[0], 'symbol'),
    outerCaption(edge, { x: (corners[0].x + corners[1].x) / 2, y: (corners[0].y + corners[1].y) / 2 - 18 }),
  ]);
}
