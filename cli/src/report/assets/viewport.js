// A box of pictures that the reader can zoom and drag.

const ZOOM_FACTOR = 1.25;
const [MIN_SCALE, MAX_SCALE] = [0.02, 3];
/** The box's padding and border, which a picture cannot use. */
const BOX_EDGE = 24;

/** @type {(element: Element) => Point} */
function centreOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

/** The scale and the scroll position of some pictures. */
export class Viewport {
  /**
   * @param {HTMLElement} box
   * @param {SVGSVGElement[]} pictures
   */
  constructor(box, pictures) {
    this.box = box;
    this.pictures = pictures;
    this.scale = 1;
    /** @type {Element | null | undefined} what the reader was last led to */
    this.focus = null;
    box.addEventListener('pointerdown', (event) => {
      // A finger scrolls by itself, and so does a scroll bar.
      const isOnScrollBar = event.target === box && (event.offsetX > box.clientWidth || event.offsetY > box.clientHeight);
      if (event.pointerType === 'touch' || event.button !== 0 || isOnScrollBar) return;
      box.setPointerCapture(event.pointerId);
      this.pointer = { x: event.clientX, y: event.clientY };
    });
    box.addEventListener('pointermove', (event) => {
      if (!this.pointer || !box.hasPointerCapture(event.pointerId)) return;
      box.scrollBy(this.pointer.x - event.clientX, this.pointer.y - event.clientY);
      this.pointer = { x: event.clientX, y: event.clientY };
    });
  }

  /** @type {(element: Element, margin: number) => boolean} */
  shows(element, margin) {
    const [{ left, right, top, bottom }, { x, y }] = [this.box.getBoundingClientRect(), centreOf(element)];
    return x > left + margin && x < right - margin && y > top + margin && y < bottom - margin;
  }

  /**
   * Scrolls until a point of the page is in the middle of the box.
   * @param {Point} point
   */
  centreOn({ x, y }) {
    const middle = centreOf(this.box);
    this.box.scrollBy(x - middle.x, y - middle.y);
  }

  /** @param {Element | null | undefined} element */
  leadTo(element) {
    this.focus = element;
    if (element && !this.shows(element, BOX_EDGE)) this.centreOn(centreOf(element));
  }

  /** @returns {number} the scale at which each picture is no wider than the box */
  widthFittingScale() {
    return Math.min(1, ...this.pictures.map((picture) => (this.box.clientWidth - BOX_EDGE) / picture.viewBox.baseVal.width));
  }

  /** @returns {number} the scale at which each picture can be seen whole */
  fittingScale() {
    const room = parseFloat(getComputedStyle(this.box).maxHeight) - BOX_EDGE;
    return Math.min(this.widthFittingScale(), ...this.pictures.map((picture) => room / picture.viewBox.baseVal.height));
  }

  /**
   * Zooms around what the reader was led to or, once they have dragged that away, around the middle.
   * @param {number} scale
   */
  zoomTo(scale) {
    const anchor = this.focus && this.shows(this.focus, 0) ? this.focus : null;
    const [middle, before] = [centreOf(this.box), this.pictures[0]?.getBoundingClientRect()];
    const old = this.scale;
    this.scale = Math.min(MAX_SCALE, Math.max(MIN_SCALE, scale));
    for (const picture of this.pictures) picture.style.width = `${picture.viewBox.baseVal.width * this.scale}px`;
    if (anchor) return this.centreOn(centreOf(anchor));
    if (!before) return;
    const [after, factor] = [this.pictures[0].getBoundingClientRect(), this.scale / old];
    this.centreOn({ x: after.x + (middle.x - before.x) * factor, y: after.y + (middle.y - before.y) * factor });
  }

  zoomIn() {
    this.zoomTo(this.scale * ZOOM_FACTOR);
  }

  zoomOut() {
    this.zoomTo(this.scale / ZOOM_FACTOR);
  }

  fit() {
    this.zoomTo(this.fittingScale());
  }
}
