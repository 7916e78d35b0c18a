// The figures, charts and tables of runs. A report shows one run, and the live page any number.

/** @typedef {{elo: number, low: number, high: number}} Elo */
/** @typedef {Record<string, number | null>} Heads */
/**
 * @typedef {{generation: number, seconds: number, loss: Heads, heldOut: Heads}
 *   & Record<"solved" | "games" | "samples" | "moves" | "black", number | null>} Point
 */
/**
 * @typedef {object} Progress
 * @property {string} name
 * @property {{id: string, generation: number, best: number, games: number, samples: number, seconds: number, plan: {finished: boolean}}} state
 * @property {string[]} warnings
 * @property {{elo: Elo, bound: string | null, scale: string, onLadder: boolean, terms: string, anchors: {name: string, elo: number}[], nets: {generation: number, seconds: number, elo: Elo}[]} | null} ratings
 * @property {Point[]} curves
 * @property {{elo: Elo | null, match: {candidate: number, incumbent: number, passed: boolean, score: {wins: number, losses: number, draws: number}}}[]} gates
 */
/** @typedef {{run: Progress, colour: string}} Drawn */

const MAIN_HEADS = ["policy", "value", "ownership", "score"];
const ALL_HEADS = [...MAIN_HEADS, "opponent_policy", "soft_policy", "short_term_value", "own_error", "optimistic_policy"];

/** @param {number} value @returns {string} */
function signed(value) {
  return Math.round(value).toLocaleString("en", { signDisplay: "exceptZero" });
}

/** The unit of time that suits some runs, and its seconds. @param {Progress[]} runs @returns {{unit: string, seconds: number}} */
function timeAxis(runs) {
  return runs.some(({ state }) => state.seconds > 3 * 3600) ? { unit: "hours", seconds: 3600 } : { unit: "minutes", seconds: 60 };
}

/** @param {Progress} run @param {number} unitSeconds @param {(point: Point) => number | null} part @returns {Datum[]} */
function overTime(run, unitSeconds, part) {
  return run.curves.map((point) => ({ x: point.seconds / unitSeconds, y: part(point) }));
}

/** A run's main figures, and its warnings. @param {Progress} run @returns {HTMLElement[]} */
function headline(run) {
  const { state, ratings } = run;
  const { unit, seconds } = timeAxis([run]);
  const figures = [
    [short(state.seconds / seconds), `${unit} of work${state.plan.finished ? "" : ", so far"}`],
    [String(state.generation), `generations; the best net is ${state.best}`],
    [state.games.toLocaleString("en"), "games"],
    [state.samples.toLocaleString("en"), "samples trained"],
  ];
  if (ratings?.bound) {
    figures.push([`${ratings.bound} Elo`, `by one-sided matches, ${ratings.scale}`]);
  } else if (ratings) {
    const { elo, low, high } = ratings.elo;
    figures.push([`${signed(elo)} Elo`, `(${signed(low)} to ${signed(high)}) ${ratings.scale}`]);
  }
  return [
    html("div", { class: "figures" }, ...figures.map(([value, text]) => html("div", {}, html("b", {}, value), text))),
    ...run.warnings.map((text) => html("p", { class: "warning" }, `Warning: ${text}.`)),
  ];
}

/** Runs share a chart only if they were rated on the same scale and terms. @param {Drawn[]} drawn @returns {HTMLElement} */
function ratingSection(drawn) {
  const { unit, seconds } = timeAxis(drawn.map(({ run }) => run));
  const rated = drawn.flatMap(({ run: { name, ratings }, colour }) => (ratings ? [{ name, colour, ...ratings }] : []));
  if (rated.length === 0) return section("Rating", "No net has played a match yet.");
  // A scale that is measured from one of a run's own nets holds for that run alone.
  const scales = Map.groupBy(rated, ({ name, scale, terms }) => `${scale} ${terms} ${/\bnet \d/.test(scale) ? name : ""}`);
  const charts = [...scales.values()].flatMap((alike) => {
    const [{ scale, onLadder, terms, anchors }] = alike;
    const series = alike.map(({ name, colour, nets }) => {
      const data = nets.map((net) => ({ x: net.seconds / seconds, ...net.elo, y: net.elo.elo }));
      return { name, colour, data, dots: true };
    });
    const levels = anchors.map(({ name, elo }) => ({ name, y: elo }));
    const source = onLadder ? "each net's own games against the rungs" : "all of the run's matches at once";
    return [html("p", {}, `From ${source}, with 95% intervals. ${terms}`), figure(`Elo ${scale}`, { series, levels, unit, height: 280 })];
  });
  return html("section", {}, html("h2", {}, "Rating"), ...charts);
}

/** @param {Drawn[]} drawn @param {string[]} heads @returns {HTMLElement} */
function lossSection(drawn, heads) {
  const { unit, seconds } = timeAxis(drawn.map(({ run }) => run));
  const isAlone = drawn.length === 1;
  const chart = (/** @type {string} */ head) => {
    const series = drawn.flatMap(({ run, colour }) => [
      { name: "held out", colour: isAlone ? SECOND : colour, dashed: !isAlone, data: overTime(run, seconds, (at) => at.heldOut[head]) },
      { name: "training", colour: isAlone ? FIRST : colour, data: overTime(run, seconds, (at) => at.loss[head]) },
    ]);
    return figure(head.replaceAll("_", " "), { series, unit });
  };
  return section(
    "Losses",
    "Held-out games are never trained on. A loss can rise while the net improves, since its games get harder.",
    isAlone ? lossKey() : html("p", {}, "A solid line is for training, and a dashed one for held-out games."),
    html("div", { class: "charts" }, ...heads.map(chart)),
  );
}

/** @param {Drawn[]} drawn @returns {HTMLElement} */
function speedSection(drawn) {
  const { unit, seconds } = timeAxis(drawn.map(({ run }) => run));
  /** @param {string} title @param {"games" | "samples" | "moves" | "black"} key @returns {HTMLElement} */
  const chart = (title, key) => {
    const series = drawn.map(({ run, colour }) => ({ name: title, colour, data: overTime(run, seconds, (point) => point[key]) }));
    const highest = Math.max(...series.flatMap(({ data }) => data.map(({ y }) => y ?? 0)), 1e-3);
    return figure(title, { series, unit, range: [0, key === "black" ? 100 : 1.1 * highest] });
  };
  const charts = [
    chart("Games a second", "games"),
    chart("Samples a second", "samples"),
    chart("Moves in a game", "moves"),
    chart("Black's wins, %", "black"),
  ];
  return section("Speed and games", "Each speed is that of its own phase.", html("div", { class: "charts" }, ...charts));
}

/** @param {Progress} run @param {string} title @returns {HTMLElement} */
function gateSection(run, title) {
  if (run.gates.length === 0) return section(title, "No net has met the gate.");
  const rows = run.gates.map(({ match: { candidate, incumbent, passed, score }, elo }) => {
    const result = [score.wins, score.losses, ...(score.draws ? [score.draws] : [])].join("–");
    const cells = [candidate, incumbent, result, elo ? `${signed(elo.low)} to ${signed(elo.high)}` : "no games"];
    const verdict = passed ? "passed" : "failed";
    return html("tr", {}, ...cells.map((cell) => html("td", {}, String(cell))), html("td", { class: verdict }, verdict));
  });
  const headings = html("tr", {}, ...["Net", "Best", "Score", "Elo", "Verdict"].map((text) => html("th", {}, text)));
  const table = (/** @type {HTMLElement[]} */ some) => html("table", {}, headings.cloneNode(true), ...some);
  const [latest, earlier] = [rows.reverse().slice(0, 12), rows.slice(12)];
  const rest = earlier.length ? [html("details", {}, html("summary", {}, "Earlier matches"), table(earlier))] : [];
  return section(title, "New nets against the best until then. These results do not add up to a rating.", table(latest), ...rest);
}
