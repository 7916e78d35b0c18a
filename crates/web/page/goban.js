// A board that takes moves, from a pointer or from the keyboard.

/** @typedef {{color: string, point: number, name: string}} Played A pass has the point after the last. */
/**
 * @typedef {object} Scene A position, as the server describes it.
 * @property {number} width
 * @property {string} stones
 * @property {string} toMove
 * @property {Played | null} last
 * @property {Record<number, string>} illegal Why each empty point that cannot be played cannot.
 * @property {number[]} ataris
 * @property {number | null} ko
 * @property {Record<string, number>} prisoners
 * @property {boolean} isOver
 * @property {string} rules
 * @property {number} komi
 */

class Goban {
  element = html("div", { class: "goban" });
  /** @type {Scene | null} */
  scene = null;
  /** @type {SVGElement} */
  drawing = svg("svg", {});
  /** What follows the pointer is drawn here, over the rest. */
  layer = svg("g", {});
  /** The point under the pointer, or at the keyboard's cursor. @type {number | null} */
  pointed = null;
  /** Whether a stone can be put down now. */
  isOpen = false;

  /** @param {(point: number, isTouch: boolean) => void} onPick @param {(point: number | null) => void} onPoint */
  constructor(onPick, onPoint = () => {}) {
    this.onPick = onPick;
    this.onPoint = onPoint;
    this.element.addEventListener("pointermove", (event) => event.pointerType === "touch" || this.pointAt(this.pointUnder(event)));
    this.element.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.pointAt(null));
    this.element.addEventListener("click", (event) => {
      const point = this.pointUnder(event);
      if (point !== null) onPick(point, event instanceof PointerEvent && event.pointerType === "touch");
    });
    this.takeKeys();
  }

  /** Lets Tab give the board the focus. The arrow keys then move a cursor, and Enter plays there. */
  takeKeys() {
    filled(this.element, { tabindex: 0, role: "application", "aria-label": "The board. The arrow keys move, and Enter plays." }, []);
    // After a click, the arrow keys should still go through the game.
    this.element.addEventListener("mousedown", (event) => {
      event.preventDefault();
      if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    });
    this.element.addEventListener("keydown", (event) => {
      if (!this.scene || isForAField(event)) return;
      const { width, stones } = this.scene;
      const [x, y] = placeOf(this.pointed ?? Math.floor(stones.length / 2), width);
      /** @type {Record<string, number[]>} */
      const steps = { ArrowLeft: [x - 1, y], ArrowRight: [x + 1, y], ArrowUp: [x, y - 1], ArrowDown: [x, y + 1] };
      if (event.key in steps) this.pointAt(this.pointOf(steps[event.key][0], steps[event.key][1]) ?? this.pointed);
      else if (["Enter", " "].includes(event.key) && this.pointed !== null) this.onPick(this.pointed, false);
      else return;
      event.preventDefault();
    });
  }

  /** @param {Scene} scene @param {Overlay} overlay @param {boolean} isOpen */
  show(scene, overlay, isOpen) {
    this.scene = scene;
    this.isOpen = isOpen;
    const label = scene.last ? `The board after ${scene.last.name}` : "The board";
    this.drawing = board(label, scene.width, scene.stones, { ringed: scene.last?.point, lettered: true, ...overlay });
    this.element.classList.toggle("open", isOpen);
    // A click is lost if the element under it is replaced between the press and the release, so only this one takes events.
    this.drawing.style.pointerEvents = "none";
    this.element.replaceChildren(this.drawing);
    this.drawCursor();
  }

  /** Puts the mover's stone down before the server has said what it captures. @param {number} point */
  place(point) {
    if (!this.scene || point >= this.scene.stones.length) return;
    const { stones, toMove } = this.scene;
    const after = stones.slice(0, point) + (toMove === "B" ? "X" : "O") + stones.slice(point + 1);
    this.show({ ...this.scene, stones: after }, { ringed: point }, false);
  }

  /** Why a point cannot be played, if it cannot. @param {number} point @returns {string | undefined} */
  objection(point) {
    const mark = this.scene?.stones[point] ?? ".";
    return mark === "." ? this.scene?.illegal[point] : "There is a stone on that point.";
  }

  /** Draws a shape on a point. @param {number} point @param {string} tag @param {Attributes} attributes @param {string[]} text */
  mark(point, tag, attributes, ...text) {
    const [x, y] = placeOf(point, this.scene?.width ?? 1);
    this.drawing.append(svg(tag, { transform: `translate(${x} ${y})`, ...attributes }, ...text));
  }

  /** @param {number | null} point */
  pointAt(point) {
    if (point === this.pointed) return;
    this.pointed = point;
    this.drawCursor();
    this.onPoint(point);
  }

  drawCursor() {
    this.layer.replaceChildren();
    this.drawing.append(this.layer);
    if (!this.scene || this.pointed === null) return;
    const [x, y] = placeOf(this.pointed, this.scene.width);
    if (this.isOpen && !this.objection(this.pointed)) {
      this.layer.append(svg("circle", { cx: x, cy: y, r: STONE_RADIUS, fill: this.scene.toMove === "B" ? SLATE : SHELL, opacity: 0.45 }));
    }
    if (this.element.matches(":focus-visible")) {
      this.layer.append(svg("rect", { x: x - 0.5, y: y - 0.5, width: 1, height: 1, rx: 0.15, fill: "none", stroke: "#1450c8", "stroke-width": 0.07 }));
    }
  }

  /** @param {MouseEvent} event @returns {number | null} */
  pointUnder(event) {
    const toScreen = this.drawing instanceof SVGGraphicsElement ? this.drawing.getScreenCTM() : null;
    if (!toScreen) return null;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
    return this.pointOf(Math.round(x), Math.round(y));
  }

  /** @param {number} x @param {number} y @returns {number | null} */
  pointOf(x, y) {
    if (!this.scene) return null;
    const point = y * this.scene.width + x;
    return x >= 0 && x < this.scene.width && y >= 0 && point < this.scene.stones.length ? point : null;
  }
}
