// One net's search of a position: its board, its figures and its table of moves.

/** @typedef {{name: string, point: number, visits: number, prior: number, line: number[], win: number, lead: number, loss: number}} Candidate */
/** @typedef {Outlook & {visits: number, owners: number[], policy: number[], moves: Candidate[], isFinal: boolean, warnings: string[]}} Found */
/** @typedef {{moves: boolean, ownership: boolean, policy: boolean}} Layers */

const TABLE_ROWS = 4;
/** A move is on the board only if it has this share of the best one's visits. */
const LEAST_VISIT_SHARE = 0.01;
/** The colour of a move that loses up to so many points. They differ in lightness too, and none is red or green. */
const LOSS_COLOURS = [
  { points: 1, fill: "#a9d1ff" },
  { points: 3, fill: "#fff3c4" },
  { points: Infinity, fill: "#f08c3a" },
];

class Reading {
  /** @type {Found | null} */
  found = null;
  /** @type {Scene | null} */
  scene = null;
  /** The point whose line is shown. @type {number | null} */
  previewed = null;
  /** The record's next move. @type {Played | null} */
  next = null;
  search = new Latest();
  outlook = html("div", { class: "stack" });
  visits = html("span", { class: "visits" });

  /** @param {string} label @param {() => Layers} layers @param {(point: number) => void} play @param {() => void} onNetChange */
  constructor(label, layers, play, onNetChange) {
    this.layers = layers;
    this.goban = new Goban((point, isTouch) => this.pick(point, isTouch, play), (point) => this.preview(point));
    this.picker = new NetPicker(label, onNetChange);
    this.picker.element.classList.add("inline");
    this.picker.menu.after(this.visits);
    // The rows outlive each report, so that one keeps the focus and the pointer while the search goes on.
    this.rows = Array.from({ length: TABLE_ROWS }, (_, index) => this.row(index, play));
    const headings = html("tr", {}, ...["Move", "Wins", "Lead", "Visits", "Policy"].map((text) => html("th", {}, text)));
    const table = html("table", { class: "candidates" }, headings, ...this.rows);
    this.card = html("div", { class: "card stack" }, html("div", { class: "stack reading" }, this.outlook, table), this.picker.element);
    this.column = html("div", { class: "stack" }, this.goban.element);
  }

  /** @param {number} index @param {(point: number) => void} play @returns {HTMLTableRowElement} */
  row(index, play) {
    const point = () => this.found?.moves[index]?.point ?? null;
    const move = button("", () => play(point() ?? NaN), { class: "quiet" });
    const row = html("tr", { hidden: "" }, html("td", {}, move), ...Array.from({ length: 4 }, () => html("td", {})));
    for (const event of ["pointerenter", "focusin"]) row.addEventListener(event, () => this.preview(point()));
    for (const event of ["pointerleave", "focusout"]) row.addEventListener(event, () => this.preview(null));
    return row;
  }

  /** Shows the position at the end of a line, and begins to search it. @param {Scene} scene @param {RecordNode[]} line @param {RecordNode | null} next */
  study(scene, line, next) {
    this.scene = scene;
    this.next = next?.played ?? null;
    this.found = null;
    this.previewed = null;
    this.draw();
    this.search.start(async (signal) => {
      for await (const found of server.replies("analyse", { line, next, net: this.picker.value }, signal)) {
        this.found = found;
        warnOnce(found.warnings.map((/** @type {string} */ words) => words.replace("the net", () => netName(this.picker.value))));
        this.draw();
      }
    });
  }

  /** A finger cannot hover, so its first tap on a candidate shows the line. @param {number} point @param {boolean} isTouch @param {(point: number) => void} play */
  pick(point, isTouch, play) {
    if (isTouch && point !== this.previewed && (this.lineOf(point) || this.lineOf(this.previewed))) this.preview(point);
    else play(point);
  }

  /** Puts a stone down ahead of the position that will have it. @param {number} point */
  place(point) {
    this.search.stop();
    this.found = null;
    this.scene = null;
    this.goban.place(point);
  }

  /** @param {number | null} point */
  preview(point) {
    const hadLine = this.lineOf(this.previewed);
    this.previewed = point;
    if (hadLine || this.lineOf(point)) this.drawBoard();
  }

  /** The moves that are worth drawing. */
  get shownMoves() {
    const moves = this.found?.moves ?? [];
    return moves.filter(({ visits }, index) => index < TABLE_ROWS || visits >= LEAST_VISIT_SHARE * moves[0].visits);
  }

  /** @param {number | null} point @returns {number[] | undefined} */
  lineOf(point) {
    return this.shownMoves.find((move) => move.point === point)?.line;
  }

  draw() {
    this.drawBoard();
    const { found } = this;
    if (found) this.outlook.replaceChildren(...balance(found));
    this.outlook.style.opacity = found ? "1" : "0.4";
    this.visits.textContent = found ? `${found.visits.toLocaleString("en")} visits${found.isFinal ? "" : "…"}` : "…";
    this.rows.forEach((row, index) => {
      const move = found?.moves[index];
      row.hidden = !move;
      if (!move) return;
      const texts = [move.name, `${(100 * move.win).toFixed(1)}%`, withSign(move.lead), move.visits.toLocaleString("en"), `${(100 * move.prior).toFixed(1)}%`];
      texts.forEach((text, column) => ((row.cells[column].firstElementChild ?? row.cells[column]).textContent = text));
    });
  }

  drawBoard() {
    const { scene, found, goban } = this;
    if (!scene) return;
    const layers = this.layers();
    const line = this.lineOf(this.previewed);
    if (line) {
      goban.show(scene, {}, false);
      return drawLine(goban.drawing, scene.width, scene.stones.length, line, scene.toMove === "B");
    }
    goban.show(scene, { owners: layers.ownership ? found?.owners : undefined, heat: layers.policy ? found?.policy : undefined }, true);
    if (found && layers.policy) this.drawPolicy(found.policy.slice(0, -1));
    else if (layers.moves) this.shownMoves.forEach((move, index) => move.point < scene.stones.length && this.drawMove(move, index === 0));
    if (this.next && this.next.point < scene.stones.length) {
      const ring = { r: 0.49, fill: "none", stroke: this.next.color === "B" ? SLATE : SHELL, "stroke-width": 0.08, "stroke-dasharray": "0.2 0.107" };
      goban.mark(this.next.point, "circle", ring);
    }
  }

  /** @param {Candidate} move @param {boolean} isBest */
  drawMove({ point, win, lead, loss }, isBest) {
    const fill = isBest ? "#1456b8" : (LOSS_COLOURS.find(({ points }) => loss <= points)?.fill ?? "");
    const ink = `fill: ${isBest ? "#fff" : "#1a1712"}`;
    this.goban.mark(point, "circle", { class: "candidate", r: 0.46, fill, stroke: isBest ? "#fff" : "#0005", "stroke-width": isBest ? 0.05 : 0.02 });
    this.goban.mark(point, "text", { y: -0.13, style: `font-size: 0.3px; font-weight: 650; ${ink}` }, withSign(lead, Math.abs(lead) < 9.95 ? 1 : 0));
    this.goban.mark(point, "text", { y: 0.19, style: `font-size: 0.26px; ${ink}` }, `${Math.round(100 * win)}%`);
  }

  /** @param {number[]} policy */
  drawPolicy(policy) {
    const highest = Math.max(...policy, 0.1);
    policy.forEach((share, point) => {
      const style = `font-size: 0.38px; font-weight: 600; fill: ${share > highest / 2 ? "#fff" : "#1a1712"}`;
      if (share >= 0.01) this.goban.mark(point, "text", { class: "share", style }, `${Math.round(100 * share)}%`);
    });
  }
}

/** @param {number} points @param {number} decimals @returns {string} */
function withSign(points, decimals = 1) {
  return `${points <= -0.05 ? "−" : "+"}${Math.abs(points).toFixed(decimals)}`;
}
