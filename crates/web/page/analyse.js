// Going through a record or a position, with one net or two.

const TOOLS = { move: "Play moves", B: "Add black", W: "Add white", erase: "Erase" };

class AnalyseScreen {
  /** @type {GameRecord | null} */
  record = null;
  /** The games of the file that was opened last. @type {GameRecord[]} */
  collection = [];
  /** @type {Scene | null} */
  scene = null;
  /** @type {Review | null} */
  review = null;
  /** The line and the net that the review is of. */
  reviewed = "";
  showing = new Latest();
  reviewing = new Latest();

  gobans = html("div", { class: "gobans" });
  games = html("select", { "aria-label": "Game", hidden: "" });
  players = html("div", { class: "players" });
  place = html("b", { "aria-live": "polite" });
  terms = button("", () => this.offerTerms(), { class: "quiet small" });
  rules = menu({ "": "As they are", ...RULE_SETS });
  komi = html("input", { type: "number", step: 0.5, min: -150, max: 150, required: "" });
  comment = html("p", { class: "comment", tabindex: 0 });
  variations = html("div", { class: "row" });
  graph = html("div", {});
  mistakes = html("div", { class: "stack" });
  cost = html("p", { class: "small" });
  progress = html("p", { class: "progress small" });
  home = html("div", { class: "stack" });
  file = html("input", { type: "file", hidden: "" });
  setup = new SetupFields();

  tool = filled(menu(TOOLS), { "aria-label": "A click will" }, []);

  /** @param {(file: Blob) => void} open */
  constructor(open) {
    const redraw = () => this.readings.forEach((reading) => reading.drawBoard());
    const [moves, ownership, policy] = [checkbox("Moves", true, redraw), checkbox("Ownership", false, redraw), checkbox("Policy", false, redraw)];
    const layers = () => ({ moves: moves[1].checked, ownership: ownership[1].checked, policy: policy[1].checked });
    const [comparing, compares] = checkbox("Two nets", false, () => this.show());
    this.compares = compares;
    this.readings = ["Net", "Second net"].map((label) => new Reading(label, layers, (point) => this.play(point), () => this.show()));
    this.form = new Form("New board", "Start", this.setup.elements, () => this.begin());
    this.termsForm = new Form("Rules and komi", "Change", [field("Rules", this.rules), field("Komi", this.komi)], async () => this.changeTerms());
    this.setup.size.value = "19";
    this.file.addEventListener("change", () => {
      for (const file of this.file.files ?? []) open(file);
      this.file.value = "";
    });
    this.games.addEventListener("change", () => this.load(this.collection[this.games.selectedIndex]));

    const steps = [
      button("⇤", () => this.move((record) => record.goTo(0)), { "aria-label": "Start" }),
      button("←", () => this.move((record) => record.goTo(record.depth - 1)), { "aria-label": "Back" }),
      button("→", () => this.move((record) => record.goTo(record.depth + 1)), { "aria-label": "Forward" }),
      button("⇥", () => this.move((record) => record.goTo(Infinity)), { "aria-label": "End" }),
      button("Pass", () => this.scene && this.play(this.scene.stones.length)),
    ];
    const jumps = [
      button("‹ Mistake", () => this.toMistake(-1), { class: "chip", "aria-label": "Previous mistake" }),
      button("Mistake ›", () => this.toMistake(1), { class: "chip", "aria-label": "Next mistake" }),
    ];
    const files = [
      button("Open", () => this.file.click(), { title: "Or drop a record on the page, or paste one" }),
      button("New board", () => this.form.open()),
      button("Save SGF", () => this.save().catch(complain)),
    ];
    const editing = html("div", { class: "row even" }, this.tool, button("Delete from here", () => this.cut()));
    const shown = html("div", { class: "row spread small" }, moves[0], ownership[0], policy[0], comparing);
    this.gameCard = html("div", { class: "card stack" }, this.graph, this.cost, html("div", { class: "row spread" }, this.progress, html("div", { class: "row" }, ...jumps)), this.mistakes);
    const place = html("div", { class: "row spread" }, this.place, this.terms);
    const side = html(
      "div",
      { class: "side" },
      html("div", { class: "card stack" }, this.players, place, html("div", { class: "row even" }, ...steps), this.variations, this.comment, shown),
      this.home,
      this.gameCard,
      html("div", { class: "card stack" }, editing, html("p", { class: "small" }, "Open a record in any format, drop it on the page, or paste it.")),
    );
    const toolbar = html("div", { class: "row toolbar" }, this.games, ...files);
    this.element = html("main", { class: "table" }, this.gobans, side, toolbar, this.file, this.form.element, this.termsForm.element);
  }

  async enter() {
    const { entries } = await server.catalog();
    // Each tab keeps its own analysis, and a new tab begins with the last that any has kept.
    const stored = recall("analyse", sessionStorage) ?? recall("analyse");
    for (const [index, { picker }] of this.readings.entries()) {
      picker.offer(entries);
      if (!this.record) picker.value = stored?.nets[index] ?? BUILT_IN;
    }
    if (!this.record && stored) {
      const restored = (/** @type {GameRecord} */ { nodes, path, depth, isEdited }) => Object.assign(new GameRecord(nodes, path, depth), { isEdited });
      this.compares.checked = stored.compares;
      return this.offer(stored.records.map(restored), stored.shown);
    }
    if (this.record) this.show();
    else await this.begin();
  }

  leave() {
    for (const work of [this.showing, this.reviewing, ...this.readings.map(({ search }) => search)]) work.stop();
    this.reviewed = "";
  }

  async begin() {
    this.offer([new GameRecord([await server.ask("new", { ...this.setup.value, names: ["", ""] })])]);
  }

  /** Puts some games in place of those that are open, unless that would lose moves that the person wants. @param {GameRecord[]} collection @param {number} shown */
  offer(collection, shown = 0) {
    if (this.collection.some(({ isEdited }) => isEdited) && !confirm("Your changes are not all saved. Drop them?")) return;
    const title = (/** @type {GameRecord} */ { nodes: [root] }, /** @type {number} */ index) =>
      `${index + 1}. ${property(root, "PB") || "Black"} against ${property(root, "PW") || "White"}`;
    this.collection = collection;
    this.games.replaceChildren(...collection.map((record, index) => html("option", {}, title(record, index))));
    this.games.hidden = collection.length === 1;
    this.games.selectedIndex = shown;
    this.load(collection[shown]);
  }

  /** @param {GameRecord} record */
  load(record) {
    this.record = record;
    this.review = null;
    this.reviewed = "";
    if (this.element.isConnected) this.show();
  }

  /** @param {(record: GameRecord) => void} step */
  move(step) {
    if (!this.record) return;
    step(this.record);
    this.show();
  }

  /** @param {1 | -1} step */
  toMistake(step) {
    const turn = this.review && mistakeBeside(this.review, this.record?.turn ?? 0, step);
    if (turn) this.move((record) => record.goToTurn(turn));
  }

  /** @param {number} point */
  play(point) {
    const { record } = this;
    if (!record || !this.scene) return;
    const tool = this.tool.value;
    if (tool !== "move" && point < this.scene.stones.length) return this.add(record, "setup", { point, stone: tool === "erase" ? null : tool });
    const child = record.childOn(point);
    if (child !== undefined) return this.move(() => record.enter(child));
    const objection = this.readings[0].goban.objection(point);
    if (objection) return tell(objection);
    for (const reading of this.readings) reading.place(point);
    this.add(record, "position", { play: point, next: record.next });
  }

  /** Adds the node that the server makes for a request. @param {GameRecord} record @param {string} route @param {object} request */
  add(record, route, request) {
    this.scene = null;
    this.showing.start(async (signal) => {
      try {
        record.add((await server.ask(route, { line: record.line, ...request }, signal)).node);
      } catch (error) {
        if (signal.aborted) return;
        complain(error);
      }
      this.show();
    });
  }

  cut() {
    const { record } = this;
    if (!record || record.depth === 0 || (record.next && !confirm("Delete this move, and all that follows it?"))) return;
    record.cut();
    this.load(record);
  }

  /** Draws the record's present position, and sets the nets to work on it. */
  show() {
    const { record } = this;
    if (!record) return;
    const active = this.arrange();
    this.scene = null;
    this.keep(record);
    this.drawRecord(record);
    this.showing.start(async (signal) => {
      for (const { search } of this.readings) search.stop();
      const { line, next } = record;
      /** @type {Scene} */
      let scene;
      try {
        scene = (await server.ask("position", { line, next }, signal)).position;
      } catch (error) {
        // Only a record's main line is checked when it is opened.
        if (!(error instanceof Refusal) || record.depth === 0) throw error;
        tell(`This variation cannot go on: ${error.message}`);
        return this.move(() => record.goTo(record.depth - 1));
      }
      this.scene = scene;
      this.drawPlayers(record, scene);
      for (const reading of active) reading.study(scene, line, next);
      this.reviewLine(record);
    });
  }

  /** Has the browser keep the `record` that is shown, and any other with changes. @param {GameRecord} record */
  keep(record) {
    const records = this.collection.filter((other) => other === record || other.isEdited);
    const nets = this.readings.map(({ picker }) => picker.value);
    const kept = { records, shown: records.indexOf(record), nets, compares: this.compares.checked };
    for (const storage of [sessionStorage, localStorage]) remember("analyse", kept, storage);
  }

  /** Lays the page out for one net or for two, and returns those. @returns {Reading[]} */
  arrange() {
    const active = this.readings.slice(0, this.compares.checked ? 2 : 1);
    if (this.gobans.childElementCount !== active.length) {
      this.element.classList.toggle("paired", active.length > 1);
      this.gobans.replaceChildren(...active.map(({ column }) => column));
      for (const { column, card } of active) (active.length > 1 ? column : this.home).append(card);
    }
    return active;
  }

  /** @param {GameRecord} record @param {Scene} scene */
  drawPlayers(record, scene) {
    const { toMove, prisoners, last } = scene;
    const [root] = record.nodes;
    const card = (/** @type {string} */ color, /** @type {string} */ unnamed) => {
      const detail = [property(root, `${color}R`), `${prisoners[color]} captured`].filter(Boolean).join(", ");
      return playerCard(color, property(root, `P${color}`) || unnamed, detail, color === toMove);
    };
    this.players.replaceChildren(card("B", "Black"), card("W", "White"));
    const result = record.depth === record.path.length - 1 && record.isOnMainLine && property(root, "RE");
    this.place.textContent = `${last ? `Move ${record.turn}: ${last.name}` : "The start"}${result ? `, ${result}` : ""}`;
    this.terms.textContent = termsInWords(scene);
  }

  offerTerms() {
    this.rules.value = "";
    this.komi.value = String(this.scene?.komi ?? "");
    this.termsForm.open();
  }

  changeTerms() {
    if (!this.record) return;
    const [root] = this.record.nodes;
    if (this.rules.value) setProperty(root, "RU", this.rules.value);
    setProperty(root, "KM", this.komi.value);
    this.load(this.record);
  }

  /** @param {GameRecord} record */
  drawRecord(record) {
    this.comment.textContent = property(record.node, "C") ?? "";
    const choice = (/** @type {number} */ child, /** @type {number} */ index) =>
      button(`Next: ${record.nodes[child].played?.name ?? `variation ${index + 1}`}`, () => this.move(() => record.enter(child)), { class: "chip" });
    const back = button("Back to the game", () => this.move(() => record.returnToMainLine()), { class: "chip" });
    const { children } = record.node;
    this.variations.replaceChildren(...(record.isOnMainLine ? [] : [back]), ...(children.length > 1 ? children.map(choice) : []));
    this.drawGraph(record);
  }

  /** Has the variation that is followed reviewed, unless it has been. @param {GameRecord} record */
  reviewLine(record) {
    const net = this.readings[0].picker.value;
    const subject = JSON.stringify([record.path.at(-1), net]);
    if (subject === this.reviewed) return;
    this.reviewed = subject;
    this.progress.textContent = "Reviewing…";
    this.gameCard.classList.add("stale");
    this.reviewing.start(async (signal) => {
      try {
        for await (const { review, visits, isFinal } of server.replies("review", { line: record.wholeLine, net }, signal)) {
          this.review = review;
          this.gameCard.classList.remove("stale");
          this.progress.textContent = isFinal ? `At ${visits} visits` : "Refining…";
          this.mistakes.replaceChildren(...performances(review, (turn) => this.move(() => record.goToTurn(turn))));
          this.drawGraph(record);
        }
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.review = null;
        this.drawGraph(record);
        tell(`This variation has no graph: ${error.message}`);
      }
    });
  }

  /** @param {GameRecord} record */
  drawGraph(record) {
    const { review } = this;
    this.gameCard.hidden = !review || review.moves.length < 2;
    if (!review) return;
    const move = review.moves[record.turn - 1];
    const isCurrent = move && move.move === record.line.findLast((node) => node.played)?.played?.name;
    this.cost.textContent = isCurrent ? costInWords(move) : "A diamond is a mistake. Click to go there.";
    this.graph.replaceChildren(gameGraph(review, record.turn, (turn) => this.move(() => record.goToTurn(turn))));
  }

  async save() {
    const { record } = this;
    if (!record) return;
    saveAs((await server.ask("sgf", { nodes: record.nodes })).sgf, "analysis.sgf");
    record.isEdited = false;
    this.keep(this.record ?? record);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, (record: GameRecord) => void>} */
    const steps = {
      ArrowLeft: (record) => record.goTo(record.depth - 1),
      ArrowRight: (record) => record.goTo(record.depth + 1),
      ArrowUp: (record) => record.switchVariation(-1),
      ArrowDown: (record) => record.switchVariation(1),
      PageUp: (record) => record.goTo(record.depth - 10),
      PageDown: (record) => record.goTo(record.depth + 10),
      Home: (record) => record.goTo(0),
      End: (record) => record.goTo(Infinity),
    };
    if (isForAField(event) || event.target === this.comment || !(event.key in steps)) return;
    event.preventDefault();
    this.move(steps[event.key]);
  }
}
