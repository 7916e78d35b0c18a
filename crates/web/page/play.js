// A game against a net.

/**
 * @typedef {object} PlayedGame What the browser keeps of a game.
 * @property {number} id
 * @property {SetupFields["value"]} setup
 * @property {NetChoice} net
 * @property {string} human The person's colour.
 * @property {number} level
 * @property {RecordNode[]} line
 * @property {string | null} resigned The colour that has resigned.
 * @property {number[] | null} dead The dead stones, once the game is being counted.
 * @property {boolean} isAccepted Whether the person has accepted the count.
 */
/** @typedef {{result: string, words: string, sgf: string, next: {level: number, handicap: number, human: string} | null, count: {dead: number[], owners: number[], sums: string[], canDispute: boolean} | null}} GameResult */

const LEVEL_NAMES = { 1: "1, a first-day beginner", 2: "2", 3: "3", 4: "4, easy", 5: "5", 6: "6", 7: "7", 8: "8", 9: "9", 10: "10, full strength" };
const FIRST_GAME = { setup: { size: "9", rules: "chinese", handicap: 0, komi: null }, net: BUILT_IN, human: "B", level: 4 };
const FIRST_WORDS = "Surround more of the board than your opponent does. Stones with no empty point beside them are captured.";
/** The net's stone comes no sooner than this many milliseconds after the person's, so that each is seen. */
const REPLY_PAUSE = 250;

class PlayScreen {
  /** @type {PlayedGame | null} */
  game = null;
  /** @type {Scene | null} */
  scene = null;
  /** @type {GameResult | null} */
  result = null;
  /** @type {Played | null} */
  hinted = null;
  /** Whether the person can move now. */
  isOpen = false;
  /** Whether their move is on the board, and not yet in the game. */
  isPlacing = false;
  work = new Latest();
  hinting = new Latest();

  goban = new Goban((point) => this.pick(point));
  players = html("div", { class: "players" });
  terms = html("p", {});
  status = html("h2", {});
  said = html("p", { class: "said" });
  outcome = html("div", { class: "stack" });
  buttons = {
    pass: button("Pass", () => this.move(this.scene?.stones.length ?? 0)),
    undo: button("Undo", () => this.undo()),
    hint: button("Hint", () => this.hint()),
    resign: button("Resign", () => this.change((game) => (game.resigned = game.human))),
  };

  setup = new SetupFields();
  picker = new NetPicker("Opponent", () => {});
  colour = menu({ B: "Black", W: "White" });
  level = menu(LEVEL_NAMES);

  /** @param {(record: GameRecord) => void} analyse */
  constructor(analyse) {
    const [teaching, teaches] = checkbox("Mark ataris and kos", recall("teaches") ?? true, () => {
      remember("teaches", teaches.checked);
      this.draw();
    });
    this.teaches = teaches;
    const fields = [this.picker.element, field("Your stones", this.colour), field("Level", this.level), ...this.setup.elements];
    this.form = new Form("New game", "Start", fields, () =>
      this.begin({ setup: this.setup.value, net: this.picker.value, human: this.colour.value, level: Number(this.level.value) }),
    );
    const talk = html("div", { class: "stack", "aria-live": "polite" }, this.status, this.said);
    this.exports = [button("Save SGF", () => this.save().catch(complain)), button("Analyse", () => this.game && analyse(this.record(this.game)))];
    const files = [button("New game", () => this.offerNewGame({}).catch(complain), { class: "main" }), ...this.exports];
    const side = html(
      "div",
      { class: "side" },
      html("div", { class: "card stack" }, this.players, talk, this.outcome, html("div", { class: "row even" }, ...Object.values(this.buttons))),
      html("div", { class: "card stack" }, html("div", { class: "row even" }, ...files), html("div", { class: "row spread" }, this.terms, teaching)),
    );
    this.element = html("main", { class: "table" }, this.goban.element, side, this.form.element);
  }

  async enter() {
    this.game = recall("play") ?? this.game;
    if (this.game) this.goOn();
    else await this.begin(FIRST_GAME);
  }

  leave() {
    this.work.stop();
    this.hinting.stop();
  }

  /** Gives way to another tab, which has changed the game. Otherwise both would answer for the net, and write over each other. */
  standBy() {
    this.leave();
    this.game = null;
    this.isOpen = false;
    for (const control of [...Object.values(this.buttons), ...this.exports]) control.disabled = true;
    this.status.textContent = "This game goes on in another tab";
    this.said.textContent = "";
    this.outcome.replaceChildren(button("Go on here", () => this.enter(), { class: "main" }));
  }

  /** Opens the form with the last game's terms, but for some changes. @param {{net?: NetChoice, level?: number, handicap?: number, human?: string}} changes */
  async offerNewGame(changes) {
    const { setup, net, human, level } = { ...(this.game ?? FIRST_GAME), ...changes };
    this.picker.offer((await server.catalog()).entries);
    this.picker.value = net;
    this.setup.value = changes.handicap === undefined ? setup : { ...setup, handicap: changes.handicap, komi: null };
    this.colour.value = human;
    this.level.value = String(level);
    this.form.open();
  }

  /** @param {Pick<PlayedGame, "setup" | "net" | "human" | "level">} terms */
  async begin(terms) {
    const names = ["You", `${netName(terms.net)}, level ${terms.level}`];
    const root = await server.ask("new", { ...terms.setup, names: terms.human === "B" ? names : names.reverse() });
    const id = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
    this.game = { ...terms, id, line: [root], resigned: null, dead: null, isAccepted: false };
    this.change(() => {});
  }

  /** Changes the game, keeps it, and goes on from there. @param {(game: PlayedGame) => void} edit */
  change(edit) {
    if (!this.game) return;
    edit(this.game);
    remember("play", this.game);
    this.goOn();
  }

  /** Shows the game as it stands, and does whatever is not the person's to do. @param {string} earlier What was said of the move before. */
  goOn(earlier = "") {
    const { game } = this;
    if (!game) return;
    this.hinting.stop();
    this.isOpen = false;
    this.isPlacing = false;
    this.work.start(async (signal) => {
      const { position, words } = await server.ask("position", { line: game.line, human: game.human }, signal);
      const isFinished = position.isOver || game.resigned !== null;
      this.scene = position;
      this.result = null;
      this.hinted = null;
      this.isOpen = !isFinished && position.toMove === game.human;
      this.said.textContent = `${earlier} ${words}`.trim() || FIRST_WORDS;
      this.status.textContent = isFinished ? "Counting…" : this.isOpen ? "Your move" : "Thinking…";
      this.draw();
      if (isFinished) await this.finish(game, null, signal);
      else if (!this.isOpen) await this.awaitReply(game, words, signal);
    });
  }

  /** @param {PlayedGame} game @param {string} words What was said of the person's move. @param {AbortSignal} signal */
  async awaitReply(game, words, signal) {
    try {
      const [{ node, warnings }] = await Promise.all([server.ask("reply", game, signal), pause(REPLY_PAUSE)]);
      signal.throwIfAborted();
      warnOnce(warnings);
      if (node) game.line.push(node);
      else game.resigned = game.human === "B" ? "W" : "B";
      remember("play", game);
      // Only the first sentence is kept, since the reply may have answered any warning after it.
      this.goOn(words.slice(0, words.indexOf(".") + 1));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.status.textContent = "The opponent cannot move";
      this.said.textContent = error.message;
      const standIn = () => this.change(() => (game.net = BUILT_IN));
      this.outcome.replaceChildren(html("div", { class: "row even" }, button("Try again", () => this.goOn()), button("Let the built-in net go on", standIn)));
    }
  }

  /** Counts the game, or ends it by resignation. @param {PlayedGame} game @param {number | null} disputed @param {AbortSignal} signal */
  async finish(game, disputed, signal) {
    if (game.resigned === null) game.dead ??= (await server.ask("judge", game, signal)).dead;
    /** @type {GameResult} */
    const result = await server.ask("result", { ...game, dead: game.dead ?? [], disputed }, signal);
    game.dead = result.count?.dead ?? null;
    remember("play", game);
    this.result = result;
    const isCounting = result.count !== null && !game.isAccepted;
    this.status.textContent = isCounting ? "Is this count right?" : result.words;
    const advice = result.count?.canDispute ? "Click a group to make it dead or alive." : "These rules count every stone.";
    this.said.textContent = isCounting ? `${result.words} ${advice}` : PlayScreen.adviceAfter(result);
    this.draw();
  }

  /** @param {GameResult} result @returns {string} */
  static adviceAfter({ next }) {
    if (!next) return "The same settings suit you.";
    const odds = next.handicap === 0 ? "with no handicap" : `and ${next.human === "B" ? "take" : "give"} ${next.handicap} stones`;
    return `For a closer game, try level ${next.level} ${odds}.`;
  }

  /** @param {number} point */
  pick(point) {
    const { game, result } = this;
    if (game && result?.count && !game.isAccepted) return this.work.start((signal) => this.finish(game, point, signal));
    const objection = this.goban.objection(point);
    if (this.isOpen && objection) this.said.textContent = objection;
    else this.move(point);
  }

  /** @param {number} point */
  move(point) {
    const { game } = this;
    if (!game || !this.isOpen) return;
    this.isOpen = false;
    this.hinting.stop();
    this.isPlacing = true;
    this.goban.place(point);
    this.work.start(async (signal) => {
      try {
        const { node } = await server.ask("position", { line: game.line, play: point }, signal);
        this.change(() => game.line.push(node));
      } catch (error) {
        if (!signal.aborted) this.goOn();
        complain(error);
      }
    });
  }

  /** Takes back a resignation, or else the person's last move and whatever followed it. */
  undo() {
    if (this.isPlacing) return this.goOn();
    this.change((game) => {
      const last = game.line.findLastIndex((node) => node.played?.color === game.human);
      if (game.resigned !== game.human && last > 0) game.line.length = last;
      Object.assign(game, { resigned: null, dead: null, isAccepted: false });
    });
  }

  hint() {
    if (!this.isOpen) return;
    this.said.textContent = "Looking for a good move…";
    this.hinting.start(async (signal) => {
      this.hinted = (await server.ask("hint", this.game ?? {}, signal)).hint;
      this.said.textContent = this.hinted?.name === "pass" ? "Kosumi would pass." : `Kosumi would play ${this.hinted?.name}.`;
      this.draw();
    });
  }

  /** A copy of the game, at its end. @param {PlayedGame} game @returns {GameRecord} */
  record({ line }) {
    const record = GameRecord.ofLine(structuredClone(line));
    if (this.result) setProperty(record.nodes[0], "RE", this.result.result);
    record.goTo(Infinity);
    return record;
  }

  async save() {
    const sgf = this.result?.sgf ?? (await server.ask("sgf", { nodes: GameRecord.ofLine(this.game?.line ?? []).nodes })).sgf;
    saveAs(sgf, `kosumi-${new Date().toLocaleDateString("sv")}.sgf`);
  }

  draw() {
    const { game, scene, result, goban } = this;
    if (!game || !scene) return;
    goban.show(scene, { owners: result?.count?.owners, faded: result?.count?.dead }, this.isOpen);
    if (this.teaches.checked && !result) this.drawLessons(scene);
    if (this.hinted && this.hinted.point < scene.stones.length) {
      goban.mark(this.hinted.point, "circle", { class: "hint", r: 0.36, fill: "#1456b8", stroke: "#fff", "stroke-width": 0.07 });
    }
    const card = (/** @type {string} */ color) => {
      const name = color === game.human ? "You" : netName(game.net);
      const detail = `${color === game.human ? "" : `level ${game.level}, `}${scene.prisoners[color]} captured`;
      return playerCard(color, name, detail, color === scene.toMove && !result);
    };
    this.players.replaceChildren(card("B"), card("W"));
    this.terms.textContent = `Move ${game.line.length - 1}, komi ${scene.komi}`;
    this.outcome.replaceChildren(...(result ? this.ending(game, result) : []));
    for (const control of this.exports) control.disabled = false;
    const { pass, undo, hint, resign } = this.buttons;
    // A button that is disabled loses the focus, so these stay as they are during the net's turn.
    pass.disabled = hint.disabled = resign.disabled = scene.isOver || game.resigned !== null;
    undo.disabled = game.resigned !== game.human && !game.line.some((node) => node.played?.color === game.human);
  }

  /** A triangle on each stone in atari, and a square on a ko. @param {Scene} scene */
  drawLessons({ ataris, ko }) {
    for (const point of ataris) {
      this.goban.mark(point, "path", { class: "atari", d: "M0 -0.27L0.25 0.17H-0.25z", fill: "#f08c3a", stroke: "#3a1c00", "stroke-width": 0.03 });
    }
    const square = { x: -0.22, y: -0.22, width: 0.44, height: 0.44 };
    if (ko !== null) this.goban.mark(ko, "rect", { class: "ko", ...square, fill: "var(--wood)", stroke: SLATE, "stroke-width": 0.06 });
  }

  /** @param {PlayedGame} game @param {GameResult} result @returns {HTMLElement[]} */
  ending(game, { count, next }) {
    const sums = (count?.sums ?? []).map((sum) => html("p", {}, sum));
    const accept = button("Accept the count", () => this.change(() => (game.isAccepted = true)), { class: "main" });
    const again = button(next ? "Play that game" : "Play again", () => this.offerNewGame(next ?? {}).catch(complain), { class: "main" });
    const choices = count && !game.isAccepted ? [accept, button("Play on", () => this.undo())] : [again];
    return [...sums, html("div", { class: "row even" }, ...choices)];
  }
}
