// The review of a game as a graph and as lists of mistakes, for the live page and for a review's own.

/** @typedef {{black_win_rate: number, black_lead: number}} Outlook */
/** @typedef {Outlook & {number: number, color: string, move: string, best: string, points_lost: number, is_mistake: boolean}} ReviewedMove */
/** @typedef {{name: string | null, mean_loss: number | null, worst: number[]}} PlayerReview */
/** @typedef {{rules: string, komi: number, result: string | null, black: PlayerReview, white: PlayerReview, start: Outlook, moves: ReviewedMove[]}} Review */

/** A graph marks no more than so many of the worst mistakes, or it would be all marks. */
const MARKED_MISTAKES = 12;

/** @param {string} color `B` or `W`. @returns {HTMLElement} */
function stoneDot(color) {
  return html("span", { class: `dot ${color}`, role: "img", "aria-label": color === "B" ? "Black" : "White" });
}

/** @param {string} text @param {() => unknown} act @param {Attributes} attributes @returns {HTMLButtonElement} */
function button(text, act, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", act);
  return element;
}

/** @param {Outlook} outlook @returns {HTMLElement[]} */
function balance({ black_win_rate: chance, black_lead: lead }) {
  const leader = html("b", {}, `${lead >= 0 ? "Black" : "White"} by ${Math.abs(lead).toFixed(1)}`);
  return [
    html("div", { class: "row spread" }, leader, html("p", {}, `Black wins ${Math.round(100 * chance)}%`)),
    html("div", { class: "balance" }, html("div", { style: `width: ${100 * chance}%` })),
  ];
}

/** @param {ReviewedMove} reviewed @returns {string} */
function costInWords({ number, move, best, points_lost: lost }) {
  if (move === best) return `Move ${number}, ${move}, is the net's own choice.`;
  if (lost < 0.05) return `Move ${number}, ${move}, is as good as the net's ${best}.`;
  return `Move ${number}, ${move}, loses ${lost.toFixed(1)} points against ${best}.`;
}

/** The turn of the next mistake after a `turn`, or of the last before it. @param {Review} review @param {number} turn @param {1 | -1} step @returns {number | undefined} */
function mistakeBeside(review, turn, step) {
  const numbers = review.moves.filter((move) => move.is_mistake).map((move) => move.number);
  return step > 0 ? numbers.find((number) => number > turn) : numbers.findLast((number) => number < turn);
}

/** @param {Review} review @param {number} turn @param {(turn: number) => void} goTo @returns {HTMLElement} */
function gameGraph(review, turn, goTo) {
  const data = [review.start, ...review.moves].map(({ black_lead: y }, x) => ({ x, y, low: Math.min(y, 0), high: Math.max(y, 0) }));
  const leads = [-5, 5, ...data.map(({ y }) => y)];
  const worst = review.moves.filter((move) => move.is_mistake).sort((first, second) => second.points_lost - first.points_lost);
  const marks = worst.slice(0, MARKED_MISTAKES).map((move) => ({ x: move.number, y: move.black_lead, label: costInWords(move) }));
  return figure("Black's lead, in points", {
    series: [{ name: "Black's lead", colour: FIRST, data }],
    unit: "move",
    range: [1.1 * Math.min(...leads), 1.1 * Math.max(...leads)],
    height: 130,
    cursor: turn,
    marks,
    onPick: (x) => goTo(Math.round(x)),
  });
}

/** Each player's mean loss, and a button for each of the worst moves. @param {Review} review @param {(turn: number) => void} goTo @returns {HTMLElement[]} */
function performances(review, goTo) {
  return Object.entries({ B: review.black, W: review.white }).flatMap(([color, { mean_loss: mean, worst }]) => {
    if (mean === null) return [];
    const chips = worst.map((number) => {
      const move = review.moves[number - 1];
      return button(`${number}: −${move.points_lost.toFixed(1)}`, () => goTo(number), { class: "chip", "aria-label": costInWords(move) });
    });
    return [html("p", { class: "small" }, stoneDot(color), `loses ${mean.toFixed(1)} points a move`), html("div", { class: "row worst" }, ...chips)];
  });
}

/** @param {{rules: string, komi: number}} terms @returns {string} */
function termsInWords({ rules, komi }) {
  return `${rules === "aga" ? "AGA" : rules[0].toUpperCase() + rules.slice(1)} rules, komi ${komi}`;
}

/** Whether a key press is meant for a field, and not for the page. @param {KeyboardEvent} event @returns {boolean} */
function isForAField(event) {
  const target = event.target instanceof Element ? event.target : null;
  // A menu needs only up and down.
  const isForAMenu = target instanceof HTMLSelectElement && !["ArrowLeft", "ArrowRight"].includes(event.key);
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  return isModified || isForAMenu || event.defaultPrevented || !!target?.closest("input:not([type=checkbox]), dialog");
}
