// An entry's diagrams, with tokens and marks on them.

import { html, reveal, scroller, svg } from './dom.js';
import { drawEdge, drawShape } from './shapes.js';

const MARGIN = 12;
/** A diagram first shrinks to its box, but no further than keeps its labels legible. */
const SMALLEST_FIT = 0.6;

/** @typedef {{ group: SVGElement, shape: Shape }} Placed */

/** The diagrams of one entry, in one box that scrolls and zooms. */
export class Diagrams {
  /** @param {ModelFile[]} files */
  constructor(files) {
    /** @type {Map<string, Map<string, Placed>>} the shapes of each file, by element */
    this.shapes = new Map();
    /** @type {SVGElement[]} */
    this.pictures = [];
    this.scale = 1;
    const isSeveral = files.flatMap((file) => file.planes).length > 1;
    const figures = files.flatMap((file) =>
      file.planes.map((plane) =>
        html('figure', {}, [isSeveral && html('figcaption', {}, [`${plane.element} in ${file.name}`]), this.draw(file, plane)]),
      ),
    );
    this.box = scroller('Diagram', 'diagrams', figures);
  }

  /** @type {(file: ModelFile, plane: Plane) => SVGElement} */
  draw(file, plane) {
    const placed = this.shapes.get(file.name) ?? new Map();
    this.shapes.set(file.name, placed);
    const [findings, unreached] = [new Set(file.findings), new Set(file.unreached)];
    /** @type {(group: SVGElement, drawn: Drawn) => SVGElement} */
    const marked = (group, { element }) => {
      group.classList.toggle('finding', findings.has(element));
      group.classList.toggle('unreached', unreached.has(element));
      return group;
    };
    const shapes = plane.shapes.map((shape) => {
      const group = marked(drawShape(shape), shape);
      placed.set(shape.element, { group, shape });
      return group;
    });
    const edges = plane.edges.map((edge) => marked(drawEdge(edge), edge));
    const picture = svg('svg', { role: 'img', 'aria-label': `Diagram of ${plane.element}` }, [...shapes, ...edges]);
    this.pictures.push(picture);
    return picture;
  }

  /** Sizes the pictures, which can be measured only once they are on the page. */
  measure() {
    for (const picture of this.pictures) {
      const { x, y, width, height } = /** @type {SVGSVGElement} */ (picture).getBBox();
      picture.setAttribute('viewBox', [x - MARGIN, y - MARGIN, width + 2 * MARGIN, height + 2 * MARGIN].join(' '));
    }
    this.zoomTo(Math.max(SMALLEST_FIT, this.fittingScale()));
    reveal(this.box, this.box.querySelector('.finding'));
  }

  /** @type {(picture: SVGElement) => number} */
  static width = (picture) => /** @type {SVGSVGElement} */ (picture).viewBox.baseVal.width;

  /** @returns {number} */
  fittingScale() {
    return Math.min(1, ...this.pictures.map((picture) => (this.box.clientWidth - 24) / Diagrams.width(picture)));
  }

  /** @param {number} scale */
  zoomTo(scale) {
    this.scale = Math.min(3, Math.max(0.02, scale));
    for (const picture of this.pictures) picture.style.width = `${Diagrams.width(picture) * this.scale}px`;
  }

  /** @type {(spot: Spot) => Placed | undefined} */
  find({ file, element }) {
    return this.shapes.get(file)?.get(element);
  }

  /**
   * Shows the last of these frames, and what completed in any of them.
   * @param {Frame[]} frames
   */
  show(frames) {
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
    const moved = frames.at(-1)?.completed.map((spot) => this.find(spot)?.group).filter(Boolean).at(-1);
    const badges = [...this.box.querySelectorAll('.token')];
    const distance = (/** @type {Element} */ badge) => {
      const [a, b] = [badge.getBoundingClientRect(), (moved ?? this.box).getBoundingClientRect()];
      return Math.hypot(a.x - b.x, a.y - b.y);
    };
    reveal(this.box, badges.sort((a, b) => distance(a) - distance(b))[0] ?? moved);
  }
}

/** @type {(shape: Shape, tokens: Token[]) => SVGElement} */
function drawToken({ element, bounds }, tokens) {
  const hasIncident = tokens.some((token) => token.has_incident);
  const transform = `translate(${bounds.x + bounds.width - 4} ${bounds.y + 2})`;
  return svg('g', { class: hasIncident ? 'token incident' : 'token', transform, 'data-element': element }, [
    svg('title', {}, [tokens.map((token) => `${token.instance}: ${token.waits.join('; ')}`).join('\n')]),
    svg('circle', { r: 11 }),
    svg('text', { y: 4 }, [`${hasIncident ? '!' : ''}${hasIncident && tokens.length === 1 ? '' : tokens.length}`]),
  ]);
}
