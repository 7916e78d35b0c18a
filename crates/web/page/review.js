// The page that `kosumi review` writes.

/** @typedef {{review: Review, width: number, boards: string[], points: number[], lines: number[][]}} ReviewedGame */

/** @type {ReviewedGame[]} */
const reviewed = JSON.parse(document.getElementById("data")?.textContent ?? "");

class ReviewPage {
  turn = 0;
  choice = html("select", { "aria-label": "Game" }, ...reviewed.map(({ review }) => html("option", {}, ReviewPage.title(review))));
  better = html("input", { type: "checkbox" });
  picture = html("div", { class: "goban" });
  facts = html("div", { class: "stack", "aria-live": "polite" });
  graph = html("div", {});
  players = html("div", { class: "stack" });

  constructor() {
    this.choice.hidden = reviewed.length === 1;
    this.choice.addEventListener("change", () => this.open());
    this.better.addEventListener("change", () => this.goTo(this.turn));
    addEventListener("keydown", (event) => this.onKey(event));
    const steps = html(
      "div",
      { class: "row even" },
      button("‹ Mistake", () => this.toMistake(-1), { "aria-label": "Previous mistake" }),
      button("←", () => this.goTo(this.turn - 1), { "aria-label": "Back" }),
      button("→", () => this.goTo(this.turn + 1), { "aria-label": "Forward" }),
      button("Mistake ›", () => this.toMistake(1), { "aria-label": "Next mistake" }),
    );
    const betterLine = html("label", { class: "check" }, this.better, "Show the net's line in place of the move");
    const side = html(
      "div",
      { class: "side" },
      html("div", { class: "card stack" }, this.choice, this.facts, steps, betterLine),
      html("div", { class: "card stack" }, this.graph, this.players),
    );
    const bar = html("header", { class: "bar" }, html("h1", {}, "A review by Kosumi"));
    document.body.append(bar, html("main", { class: "table" }, this.picture, side));
  }

  /** @param {Review} review @returns {string} */
  static title({ black, white, result }) {
    return `${black.name || "Black"} against ${white.name || "White"}${result ? `, ${result}` : ""}`;
  }

  get game() {
    return reviewed[this.choice.selectedIndex];
  }

  open() {
    this.players.replaceChildren(...performances(this.game.review, (turn) => this.goTo(turn)));
    this.goTo(0);
  }

  /** @param {number} wanted */
  goTo(wanted) {
    const { review, width, boards, points, lines } = this.game;
    const turn = Math.min(Math.max(wanted, 0), review.moves.length);
    const move = turn > 0 ? review.moves[turn - 1] : null;
    const showsLine = move !== null && this.better.checked;
    const overlay = { ringed: showsLine ? null : points[turn - 1], lettered: true };
    const drawing = board(`After move ${turn}`, width, boards[showsLine ? turn - 1 : turn], overlay);
    if (move) {
      const line = lines[turn - 1];
      if (showsLine) drawLine(drawing, width, boards[0].length, line, move.color === "B");
      else if (move.points_lost > 0 && line[0] < boards[0].length) drawing.append(ReviewPage.bestPoint(line[0], width));
    }
    this.turn = turn;
    this.picture.replaceChildren(drawing);
    this.facts.replaceChildren(
      html("h2", {}, ReviewPage.title(review)),
      html("p", {}, termsInWords(review)),
      ...balance(move ?? review.start),
      html("p", { class: "said" }, move ? costInWords(move) : "The arrow keys go through the game. A diamond on the graph is a mistake."),
    );
    this.graph.replaceChildren(gameGraph(review, turn, (picked) => this.goTo(picked)));
  }

  /** @param {number} point @param {number} width @returns {SVGElement} */
  static bestPoint(point, width) {
    const [cx, cy] = placeOf(point, width);
    return svg("circle", { cx, cy, r: 0.36, fill: "#1f66d0", stroke: "#fff", "stroke-width": 0.07 }, svg("title", {}, "The net's move"));
  }

  /** @param {1 | -1} step */
  toMistake(step) {
    this.goTo(mistakeBeside(this.game.review, this.turn, step) ?? this.turn);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, number>} */
    const turns = { ArrowLeft: this.turn - 1, ArrowRight: this.turn + 1, Home: 0, End: Infinity };
    if (isForAField(event) || !(event.key in turns)) return;
    event.preventDefault();
    this.goTo(turns[event.key]);
  }
}

new ReviewPage().open();
