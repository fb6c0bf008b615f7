// An entry's diagrams, with tokens and marks on them.

import { html, scroller, svg } from './dom.js';
import { drawEdge, drawShape } from './shapes.js';
import { Viewport } from './viewport.js';

const MARGIN = 12;
/** A diagram first shrinks to its box, but no further than keeps its labels legible. */
const SMALLEST_FIT = 0.6;
/** How far before its join a waiting token is drawn. */
const TOKEN_GAP = 22;

/** @typedef {{ group: SVGElement, shape: Shape }} Placed */
/** @typedef {{ group: SVGElement, edge: Edge, file: ModelFile }} Line */

/** The diagrams of one entry, in one box. */
export class Diagrams {
  /** @param {ModelFile[]} files */
  constructor(files) {
    /** @type {Map<string, Map<string, Placed>>} the shapes of each file, by element */
    this.shapes = new Map();
    /** @type {Line[]} */
    this.lines = [];
    const isSeveral = files.flatMap((file) => file.planes).length > 1;
    const figures = files.flatMap((file) =>
      file.planes.map((plane) =>
        html('figure', {}, [isSeveral && html('figcaption', {}, [`${plane.element} in ${file.name}`]), this.draw(file, plane)]),
      ),
    );
    this.box = scroller('Diagram', 'diagrams', figures);
    this.viewport = new Viewport(this.box, [...this.box.querySelectorAll('svg')]);
  }

  /** @type {(file: ModelFile, plane: Plane) => SVGElement} */
  draw(file, plane) {
    const placed = this.shapes.get(file.name) ?? new Map();
    this.shapes.set(file.name, placed);
    const [findings, unreached] = [new Set(file.findings), new Set(file.unreached)];
    /** @type {(group: SVGElement, drawn: Drawn) => SVGElement} */
    const marked = (group, { element }) => {
      group.setAttribute('data-element', element);
      group.classList.toggle('finding', findings.has(element));
      group.classList.toggle('unreached', unreached.has(element));
      return group;
    };
    const shapes = plane.shapes.map((shape) => {
      const group = marked(drawShape(shape), shape);
      placed.set(shape.element, { group, shape });
      return group;
    });
    const lines = plane.edges.map((edge) => ({ group: marked(drawEdge(edge), edge), edge, file }));
    this.lines.push(...lines);
    return svg('svg', { role: 'img', 'aria-label': `Diagram of ${plane.element}` }, [...shapes, ...lines.map((line) => line.group)]);
  }

  /** Sizes the pictures, which can be measured only once they are on the page. */
  measure() {
    for (const picture of this.viewport.pictures) {
      const { x, y, width, height } = picture.getBBox();
      picture.setAttribute('viewBox', [x - MARGIN, y - MARGIN, width + 2 * MARGIN, height + 2 * MARGIN].join(' '));
    }
    const whole = this.viewport.fittingScale();
    this.viewport.zoomTo(whole >= SMALLEST_FIT ? whole : Math.max(SMALLEST_FIT, this.viewport.widthFittingScale()));
    this.box.scrollTo(0, 0);
    this.leadToFinding();
  }

  leadToFinding() {
    const finding = this.box.querySelector('.finding .body, .finding polyline');
    if (finding) this.viewport.leadTo(finding);
  }

  /** @type {(spot: Spot) => Placed | undefined} */
  find({ file, element }) {
    return this.shapes.get(file)?.get(element);
  }

  /**
   * Shows the tokens after a step, and what completed until then.
   * @param {number} step
   * @param {Frame[]} frames those up to that step
   */
  show(step, frames) {
    this.box.querySelectorAll('.token').forEach((token) => token.remove());
    this.box.querySelectorAll('.done, .live').forEach((group) => group.classList.remove('done', 'live'));
    for (const spot of frames.flatMap((frame) => frame.completed)) this.find(spot)?.group.classList.add('done');
    /** @type {Map<Placed, Token[]>} */
    const held = new Map();
    for (const token of frames.at(-1)?.tokens ?? []) {
      const placed = this.find(token.spot);
      placed?.group.classList.add('live');
      const isShown = token.is_innermost || token.has_incident || placed?.shape.markers.includes('collapsed');
      if (placed && isShown) held.set(placed, [...(held.get(placed) ?? []), token]);
    }
    for (const [{ group, shape }, tokens] of held) group.closest('svg')?.append(drawToken(shape, tokens));
    for (const { group, edge, file } of this.lines) {
      group.classList.toggle('awaited', file.awaited_flows[step]?.includes(edge.element) ?? false);
      if (file.flows_with_token[step]?.includes(edge.element)) group.closest('svg')?.append(drawWaitingToken(edge));
    }
    this.leadToNewestToken(frames.at(-1));
  }

  /** @param {Frame | undefined} frame */
  leadToNewestToken(frame) {
    const moved = frame?.completed.map((spot) => this.find(spot)?.group).filter(Boolean).at(-1);
    /** @type {(badge: Element) => number} */
    const distance = (badge) => {
      const [a, b] = [badge.getBoundingClientRect(), (moved ?? this.box).getBoundingClientRect()];
      return Math.hypot(a.x - b.x, a.y - b.y);
    };
    const badges = [...this.box.querySelectorAll('.token')];
    this.viewport.leadTo(badges.sort((a, b) => distance(a) - distance(b))[0] ?? moved);
  }
}

/** @type {(element: string, at: Point, kind: string, title: string, text: string) => SVGElement} */
const drawBadge = (element, { x, y }, kind, title, text) =>
  svg('g', { class: `token ${kind}`, transform: `translate(${x} ${y})`, 'data-element': element }, [
    svg('title', {}, [title]),
    svg('circle', { r: 11 }),
    svg('text', { y: 4 }, [text]),
  ]);

/** @type {(shape: Shape, tokens: Token[]) => SVGElement} */
function drawToken({ element, bounds }, tokens) {
  const hasIncident = tokens.some((token) => token.has_incident);
  const title = tokens.map((token) => `${token.instance}: ${token.waits.join('; ')}`).join('\n');
  const text = `${hasIncident ? '!' : ''}${hasIncident && tokens.length === 1 ? '' : tokens.length}`;
  return drawBadge(element, { x: bounds.x + bounds.width - 4, y: bounds.y + 2 }, hasIncident ? 'incident' : '', title, text);
}

/** @type {(edge: Edge) => SVGElement} */
function drawWaitingToken({ element, waypoints }) {
  const [from, to] = waypoints.slice(-2);
  const share = Math.min(1, TOKEN_GAP / Math.hypot(to.x - from.x, to.y - from.y));
  const at = { x: to.x + (from.x - to.x) * share, y: to.y + (from.y - to.y) * share };
  return drawBadge(element, at, 'waiting', 'A token waits here for the join', '');
}
