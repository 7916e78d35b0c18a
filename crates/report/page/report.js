// The page: one function for each of its sections.

/** @typedef {{stones: string, owners: string, win: number, lead: number, move: string | null, point: number | null}} Position */
/** @typedef {(number | null)[]} Curve A number for each of the run's points. */
/** @typedef {{predicted: number, actual: number}[]} Bins */
/**
 * @typedef {object} Details
 * @property {string} subject
 * @property {string[]} origins
 * @property {string | null} forkedFrom
 * @property {{figures: Record<string, Curve>, updateRatios: Record<string, Curve>, calibration: {earlier: Bins, later: Bins}} | null} diagnostics
 * @property {{width: number, stones: string, maps: {generation: number, policy: number[]}[]} | null} openings
 * @property {{name: string, task: string, stones: string, answer: number, chances: (number | null)[], mastered: number | null}[]} lessons
 * @property {{generation: number, komi: number, result: string, width: number, positions: Position[]}[]} games
 * @property {string} settings
 */

/** @type {Progress & Details} */
const run = JSON.parse(document.getElementById("data")?.textContent ?? "");
const { unit: timeUnit, seconds: unitSeconds } = timeAxis([run]);
const alone = [{ run, colour: FIRST }];

/** @returns {HTMLElement} */
function summary() {
  const subject = run.forkedFrom ? `${run.subject}, forked from ${run.forkedFrom}` : run.subject;
  return html("header", {}, html("h1", {}, run.name), html("p", {}, subject), ...headline(run));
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
  const series = [{ name: "solved", colour: FIRST, data: overTime(run, unitSeconds, (point) => point.solved) }];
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
    // A digit runs from 0 for White to 8 for Black.
    const shares = [...owners].map((digit) => (Number(digit) - 4) / 4);
    picture.replaceChildren(board(`Move ${turn}`, width, stones, { ringed: point, owners: owned.checked ? shares : undefined, lettered: true }));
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
    button.addEventListener("click", () => {
      slider.stepUp(moves);
      draw();
    });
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
document.querySelector("main")?.append(
  summary(),
  ratingSection(alone),
  lessons(),
  lossSection(alone, ALL_HEADS),
  diagnostics(),
  speedSection(alone),
  gateSection(run, "The gate"),
  openings(),
  games(),
  origins(),
);
