// The page of a training on files.

/**
 * @typedef {object} Check
 * @property {number} step
 * @property {number} samples
 * @property {number} seconds
 * @property {number} rate
 * @property {string} net
 * @property {Record<string, number | null>} loss
 * @property {number} total_loss
 * @property {Record<string, number | null> | null} held_out_loss
 * @property {number | null} held_out_total_loss
 * @property {number | null} held_out_accuracy
 */
/** @typedef {{dir: string, finished: boolean, teachers: string[], last: Check | null, best: Check | null}} TrainingStatus */

/** @type {{status: TrainingStatus, checks: Check[]}} */
const training = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {string} name @param {string} colour @param {(check: Check) => number | null} part @returns {Series} */
function overSteps(name, colour, part) {
  return { name, colour, data: training.checks.map((check) => ({ x: check.step, y: part(check) })) };
}

/** @returns {HTMLElement} */
function trainingSummary() {
  const { dir, finished, teachers, last, best } = training.status;
  if (!last) return html("header", {}, html("h1", {}, dir), html("p", {}, "It has had no check yet."));
  const figures = [
    [short(last.seconds / 60), `minutes of steps${finished ? "" : ", so far"}`],
    [last.step.toLocaleString("en"), best ? `steps; the best net is that of step ${best.step}` : "steps"],
    [last.samples.toLocaleString("en"), "samples trained"],
  ];
  const sources = teachers.length ? `, which has learned from ${teachers.join(", ")}` : "";
  return html(
    "header",
    {},
    html("h1", {}, dir),
    html("p", {}, `A ${last.net} net${sources}`),
    html("div", { class: "figures" }, ...figures.map(([value, text]) => html("div", {}, html("b", {}, value), text))),
  );
}

/** @returns {HTMLElement} */
function trainingLosses() {
  /** @param {string} title @param {(check: Check) => number | null} seen @param {(check: Check) => number | null} unseen @returns {HTMLElement} */
  const chart = (title, seen, unseen) => {
    const series = [overSteps("held out", SECOND, unseen), overSteps("training", FIRST, seen)];
    return figure(title, { series, unit: "step", cursor: training.status.best?.step });
  };
  const heads = Object.entries(training.status.last?.loss ?? {}).filter(([, loss]) => loss);
  const charts = heads.map(([head]) => chart(head.replaceAll("_", " "), (at) => at.loss[head], (at) => at.held_out_loss?.[head] ?? null));
  return section(
    "Losses",
    "Held-out games are never trained on. Where their loss rises, the net is learning its games by heart. The upright line marks the best net.",
    lossKey(),
    html("div", { class: "charts" }, chart("weighted sum", (at) => at.total_loss, (at) => at.held_out_total_loss), ...charts),
  );
}

/** @returns {HTMLElement} */
function trainingProgress() {
  const accuracy = overSteps("held out", SECOND, (at) => (at.held_out_accuracy === null ? null : 100 * at.held_out_accuracy));
  const rate = overSteps("rate", FIRST, (at) => 1000 * at.rate);
  const charts = [
    figure("Held-out moves predicted, %", { series: [accuracy], unit: "step" }),
    figure("Learning rate, in thousandths", { series: [rate], unit: "step" }),
  ];
  return section("Progress", "A move is predicted if the net's first choice is the target's.", html("div", { class: "charts" }, ...charts));
}

document.title = `${training.status.dir}: a Kosumi training`;
const trainingSections = training.status.last ? [trainingSummary, trainingLosses, trainingProgress] : [trainingSummary];
document.querySelector("main")?.append(...trainingSections.map((make) => make()));
