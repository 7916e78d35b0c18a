// The page: one function for each of its sections.

/** @typedef {{elo: number, low: number, high: number}} Elo */
/** @typedef {Record<string, number | null>} Heads */
/**
 * @typedef {{generation: number, seconds: number, loss: Heads, heldOut: Heads}
 *   & Record<"solved" | "games" | "samples" | "moves" | "black", number | null>} Point
 */
/** @typedef {{stones: string, owners: string, win: number, lead: number, move: string | null, point: number | null}} Position */
/** @typedef {(number | null)[]} Curve A number for each of the run's points. */
/** @typedef {{predicted: number, actual: number}[]} Bins */
/**
 * @typedef {object} Run
 * @property {string} name
 * @property {string} subject
 * @property {{generation: number, best: number, games: number, samples: number, seconds: number, plan: {finished: boolean}}} state
 * @property {string[]} origins
 * @property {string | null} forkedFrom
 * @property {string[]} warnings
 * @property {{elo: Elo, bound: string | null, scale: string, onLadder: boolean, terms: string, anchors: {name: string, elo: number}[], nets: {generation: number, seconds: number, elo: Elo}[]} | null} ratings
 * @property {Point[]} curves
 * @property {{figures: Record<string, Curve>, updateRatios: Record<string, Curve>, calibration: {earlier: Bins, later: Bins}} | null} diagnostics
 * @property {{elo: Elo | null, match: {candidate: number, incumbent: number, passed: boolean, score: {wins: number, losses: number, draws: number}}}[]} gates
 * @property {{width: number, stones: string, maps: {generation: number, policy: number[]}[]} | null} openings
 * @property {{name: string, task: string, stones: string, answer: number, chances: (number | null)[], mastered: number | null}[]} lessons
 * @property {{generation: number, komi: number, result: string, width: number, positions: Position[]}[]} games
 * @property {string} settings
 */

/** @type {Run} */
const run = JSON.parse(document.getElementById("data")?.textContent ?? "");
const [timeUnit, unitSeconds] = run.state.seconds > 3 * 3600 ? ["hours", 3600] : ["minutes", 60];

/** @param {number} value @returns {string} */
function signed(value) {
  return Math.round(value).toLocaleString("en", { signDisplay: "exceptZero" });
}

/** @param {string} name @param {string} colour @param {(point: Point) => number | null} part @returns {Series} */
function overTime(name, colour, part) {
  return { name, colour, data: run.curves.map((point) => ({ x: point.seconds / unitSeconds, y: part(point) })) };
}

/** @returns {HTMLElement} */
function summary() {
  const { state, ratings } = run;
  const figures = [
    [short(state.seconds / unitSeconds), `${timeUnit} of work${state.plan.finished ? "" : ", so far"}`],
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
  return html(
    "header",
    {},
    html("h1", {}, run.name),
    html("p", {}, run.forkedFrom ? `${run.subject}, forked from ${run.forkedFrom}` : run.subject),
    html("div", { class: "figures" }, ...figures.map(([value, text]) => html("div", {}, html("b", {}, value), text))),
    ...run.warnings.map((text) => html("p", { class: "warning" }, `Warning: ${text}.`)),
  );
}

/** @returns {HTMLElement} */
function rating() {
  if (!run.ratings) return section("Rating", "No net has played a match yet.");
  const { scale, onLadder, terms, nets, anchors } = run.ratings;
  const data = nets.map(({ seconds, elo }) => ({ x: seconds / unitSeconds, ...elo, y: elo.elo }));
  const levels = anchors.map(({ name, elo }) => ({ name, y: elo }));
  const source = onLadder ? "each net's own games against the rungs" : "all of the run's matches at once";
  const series = [{ name: "Elo", colour: FIRST, data, dots: true }];
  return section(
    "Rating",
    `From ${source}, with 95% intervals. ${terms}`,
    figure(`Elo ${scale}`, { series, levels, unit: timeUnit, height: 280 }),
  );
}

/** A strip for each lesson, darker where the net is surer. @param {number} width @returns {SVGElement} */
function mastery(width) {
  const [left, right, floor] = [76, width - 10, 24 * run.lessons.length];
  const last = Math.max(run.state.generation, 1);
  const across = (/** @type {number} */ generation) => left + (generation / last) * (right - left);
  const drawing = svg("svg", { viewBox: `0 0 ${width} ${floor + 30}`, role: "img", "aria-label": "Lessons by generation" });
  run.lessons.forEach(({ name, chances, mastered }, row) => {
    const y = 24 * row;
    drawing.append(svg("text", { x: left - 8, y: y + 14, "text-anchor": "end", style: "font-size: 13px" }, name));
    run.curves.forEach(({ generation }, index) => {
      const [x, chance] = [across(run.curves[index - 1]?.generation ?? 0), chances[index] ?? 0];
      const cell = { x, y, width: across(generation) - x, height: 20, "shape-rendering": "crispEdges" };
      const tip = svg("title", {}, `${name}: ${Math.round(100 * chance)}% at generation ${generation}`);
      drawing.append(svg("rect", { ...cell, fill: FIRST, opacity: 0.04 + 0.8 * chance }, tip));
    });
    if (mastered !== null) {
      drawing.append(svg("circle", { cx: across(mastered - 0.5), cy: y + 10, r: 6, fill: SECOND, stroke: "var(--paper)" }));
    }
  });
  for (const generation of ticks(0, last, Math.max(width / 70, 2)).filter(Number.isInteger)) {
    drawing.append(svg("text", { x: across(generation), y: floor + 11, "text-anchor": "middle" }, String(generation)));
  }
  return filled(drawing, {}, [svg("text", { x: right, y: floor + 26, "text-anchor": "end" }, "generation")]);
}

/** @returns {HTMLElement} */
function ownProblems() {
  const series = [overTime("solved", FIRST, (point) => point.solved)];
  return figure("Your own problems solved, %", { series, unit: timeUnit, range: [0, 100] });
}

/** @returns {HTMLElement} */
function lessons() {
  const problems = run.lessons.map(({ name, task, stones, answer, mastered }) => {
    const verdict = html("b", {}, `${name}: ${mastered === null ? "not yet" : `generation ${mastered}`}`);
    return html("figure", {}, board(task, 9, stones, { ringed: answer }), html("figcaption", {}, verdict, html("br", {}), task));
  });
  return section(
    "Lessons",
    "A beginner's problems, Black to play, answered with no search. A strip is stronger where the net is surer of the answer, and a dot marks where it stays over 50%.",
    fitted(mastery, 24 * run.lessons.length + 36),
    html("div", { class: "boards" }, ...problems),
    ...(run.curves.some((point) => point.solved !== null) ? [ownProblems()] : []),
  );
}

/** @returns {HTMLElement} */
function losses() {
  const heads = ["policy", "value", "ownership", "score", "opponent_policy", "soft_policy", "short_term_value", "own_error", "optimistic_policy"];
  const chart = (/** @type {string} */ head) => {
    const series = [overTime("held out", SECOND, (at) => at.heldOut[head]), overTime("training", FIRST, (at) => at.loss[head])];
    return figure(head.replaceAll("_", " "), { series, unit: timeUnit });
  };
  return section(
    "Losses",
    "Held-out games are never trained on. A loss can rise while the net improves, since its games get harder.",
    lossKey(),
    html("div", { class: "charts" }, ...heads.map(chart)),
  );
}

/** @param {string} name @param {string} colour @param {Curve} curve @param {(value: number) => number} scale @returns {Series} */
function alongRun(name, colour, curve, scale = (value) => value) {
  const data = curve.map((value, index) => ({ x: run.curves[index].seconds / unitSeconds, y: value === null ? null : scale(value) }));
  return { name, colour, data };
}

/** Adds the names of a chart's series under it, each in its colour. @param {string} title @param {Chart} chart @returns {HTMLElement} */
function figureWithKey(title, chart) {
  const names = chart.series.map(({ name, colour }) => html("span", { style: `color: ${colour}` }, `● ${name} `));
  return filled(figure(title, chart), {}, [html("small", {}, ...names)]);
}

/** @param {{earlier: Bins, later: Bins}} calibration @returns {HTMLElement} */
function calibrationChart({ earlier, later }) {
  /** @param {string} name @param {string} colour @param {Bins} bins @returns {Series} */
  const half = (name, colour, bins) => ({ name, colour, data: bins.map((bin) => ({ x: 100 * bin.predicted, y: 100 * bin.actual })), dots: true });
  const ideal = { name: "ideal", colour: "var(--ink)", data: [0, 100].map((x) => ({ x, y: x })) };
  const series = [ideal, half("first half", SECOND, earlier), half("second half", FIRST, later)];
  return figureWithKey("Calibration: games won, %", { series, unit: "predicted chance, %", range: [0, 100] });
}

/** @param {Record<string, Curve>} ratios @returns {HTMLElement} */
function updateChart(ratios) {
  const layers = Object.entries(ratios);
  const series = layers.map(([layer, curve], index) => {
    const colour = `hsl(${Math.round((360 * index) / layers.length)} 60% 50%)`;
    // A layer that did not move has no logarithm.
    return alongRun(layer, colour, curve.map((ratio) => ratio || null), Math.log10);
  });
  return figureWithKey("Update over weight, as a power of ten", { series, unit: timeUnit, height: 240 });
}

/** @returns {HTMLElement} */
function diagnostics() {
  const title = "Signs of a plateau";
  if (!run.diagnostics) return section(title, "No generation has measured them.");
  const { figures, calibration, updateRatios } = run.diagnostics;
  const percent = (/** @type {number} */ share) => 100 * share;
  /** @param {string} name @param {Curve} curve @param {(value: number) => number} [scale] @returns {HTMLElement} */
  const chart = (name, curve, scale) => figure(name, { series: [alongRun(name, FIRST, curve, scale)], unit: timeUnit });
  const entropies = [alongRun("targets", SECOND, figures.target_entropy), alongRun("the net's policy", FIRST, figures.policy_entropy)];
  const charts = [
    figureWithKey("Entropy, nats", { series: entropies, unit: timeUnit }),
    chart("The search's change to the policy, nats", figures.search_divergence),
    chart("Targets with over 90% on one move, %", figures.sharp_targets, percent),
    chart("Different openings, %", figures.opening_variety, percent),
    calibrationChart(calibration),
    chart("The value's overconfidence, %", figures.overconfidence, percent),
  ];
  return section(
    title,
    "Each generation's first net, on a sample of the new rows. A net learns little once the search hardly changes its policy, or its games are all alike.",
    html("div", { class: "charts" }, ...charts),
    updateChart(updateRatios),
  );
}

/** @returns {HTMLElement} */
function selfPlay() {
  /** @param {string} title @param {"games" | "samples" | "moves" | "black"} key @returns {HTMLElement} */
  const chart = (title, key) => {
    const top = key === "black" ? 100 : 1.1 * Math.max(...run.curves.map((point) => point[key] ?? 0), 1e-3);
    return figure(title, { series: [overTime(title, FIRST, (point) => point[key])], unit: timeUnit, range: [0, top] });
  };
  const charts = [
    chart("Games a second", "games"),
    chart("Samples a second", "samples"),
    chart("Moves in a game", "moves"),
    chart("Black's wins, %", "black"),
  ];
  return section("Speed and games", "Each speed is that of its own phase.", html("div", { class: "charts" }, ...charts));
}

/** @returns {HTMLElement} */
function gate() {
  if (run.gates.length === 0) return section("The gate", "No net has met the gate.");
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
  return section("The gate", "New nets against the best until then. These results do not add up to a rating.", table(latest), ...rest);
}

/** @returns {HTMLElement} */
function openings() {
  const { width, stones, maps } = run.openings ?? { width: 1, stones: "", maps: [] };
  const map = (/** @type {(typeof maps)[0]} */ { generation, policy }) => {
    const [name, top] = [`generation ${generation}`, Math.max(...policy.slice(0, -1))];
    const caption = html("figcaption", {}, html("b", {}, name), html("br", {}), `at most ${Math.round(100 * top)}%`);
    return html("figure", {}, board(name, width, stones, { heat: policy }), caption);
  };
  return section("The first move", "Where the net would open, with no search.", html("div", { class: "boards" }, ...maps.map(map)));
}

/** @returns {HTMLElement} */
function games() {
  if (run.games.length === 0) return section("Games", "No game has been saved, or there was no time to go through one. `kosumi report` takes that time.");
  const options = run.games.map(({ generation, komi, result }) => html("option", {}, `Generation ${generation}: ${result}, komi ${komi}`));
  const choice = html("select", { "aria-label": "Game" }, ...options);
  const slider = html("input", { type: "range", min: 0, "aria-label": "Move" });
  const owned = html("input", { type: "checkbox", checked: "" });
  const [picture, caption, outlook] = [html("div", {}), html("p", { "aria-live": "polite" }), html("div", {})];

  const draw = () => {
    const { width, positions } = run.games[choice.selectedIndex];
    const turn = slider.valueAsNumber;
    const { stones, owners, win, lead, move, point } = positions[turn];
    picture.replaceChildren(board(`Move ${turn}`, width, stones, { ringed: point, owners: owned.checked ? owners : "", lettered: true }));
    const margin = `${lead > 0 ? "Black" : "White"} leads by ${Math.abs(lead).toFixed(1)}`;
    caption.textContent = `${move ? `Move ${turn}: ${move}` : "The start"}. Black's chance is ${Math.round(100 * win)}%; ${margin}.`;
    const series = [{ name: "Black's chance", colour: FIRST, data: positions.map(({ win }, x) => ({ x, y: 100 * win })) }];
    outlook.replaceChildren(figure("Black's chance, %", { series, unit: "move", range: [0, 100], height: 200, cursor: turn }));
  };
  const open = () => {
    slider.max = String(run.games[choice.selectedIndex].positions.length - 1);
    slider.valueAsNumber = Math.floor(Number(slider.max) / 2);
    draw();
  };
  const step = (/** @type {string} */ sign, /** @type {string} */ label, /** @type {number} */ moves) => {
    const button = html("button", { "aria-label": label }, sign);
    button.onclick = () => (slider.stepUp(moves), draw());
    return button;
  };
  [choice.onchange, slider.oninput, owned.onchange] = [open, draw, draw];
  choice.selectedIndex = run.games.length - 1;
  open();

  const controls = html("div", { class: "controls" }, step("◀", "Back", -1), slider, step("▶", "Forward", 1));
  const side = html("div", {}, choice, controls, html("label", {}, owned, " Ownership"), caption, outlook);
  return section("Games", `From self-play, as net ${run.state.best} judges them with no search.`, html("div", { class: "game" }, picture, side));
}

/** @returns {HTMLElement} */
function origins() {
  const settings = html("details", {}, html("summary", {}, "Every setting"), html("pre", {}, run.settings));
  return section("Made by", run.origins.join("; then "), settings);
}

document.title = `${run.name}: a Kosumi run`;
const sections = [summary, rating, lessons, losses, diagnostics, selfPlay, gate, openings, games, origins];
document.querySelector("main")?.append(...sections.map((make) => make()));
