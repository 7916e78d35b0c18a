// A Go board. Points are numbered row by row from the top left, and the lines are one unit apart.

/**
 * @typedef {object} Overlay
 * @property {number | null} [ringed] A point to mark.
 * @property {number[]} [heat] A share for each point.
 * @property {number[]} [owners] For each point, from -1 for White's to 1 for Black's.
 * @property {number[]} [faded] Points whose stones are dead.
 * @property {boolean} [lettered] Whether the lines are named.
 */

const COLUMN_LETTERS = "ABCDEFGHJKLMNOPQRST";
const [SLATE, SHELL] = ["#17171a", "#f7f6f0"];
const STONE_RADIUS = 0.475;

/** Gradients are known by name throughout a page, so each board names its own by this count. */
let boardsDrawn = 0;

/**
 * @param {string} label @param {number} width @param {string} stones `X`, `O` or a dot for each point.
 * @param {Overlay} overlay @returns {SVGElement}
 */
function board(label, width, stones, { ringed, heat, owners, faded = [], lettered }) {
  const height = stones.length / width;
  const edge = lettered ? 1.15 : 0.6;
  const [across, down] = [width - 1 + 2 * edge, height - 1 + 2 * edge];
  const name = `board${boardsDrawn++}`;
  const drawing = svg(
    "svg",
    { class: "board", id: name, viewBox: `${-edge} ${-edge} ${across} ${down}`, role: "img", "aria-label": label },
    paints(name),
    svg("rect", { x: -edge, y: -edge, width: across, height: down, rx: 0.18, fill: `url(#${name}wood)` }),
    ...grid(width, height),
    ...(lettered ? coordinates(width, height) : []),
  );

  const hottest = Math.max(...(heat ?? []).slice(0, stones.length), 0.1);
  [...stones].forEach((mark, point) => {
    const [x, y] = placeOf(point, width);
    const square = (/** @type {number} */ side) => ({ x: x - side / 2, y: y - side / 2, width: side, height: side });
    if (heat) {
      const tip = svg("title", {}, `${short(100 * heat[point])}%`);
      drawing.append(svg("rect", { ...square(1), fill: "#5b2ab8", opacity: (0.85 * heat[point]) / hottest }, tip));
    }
    if (mark !== ".") drawing.append(filled(stone(drawing, x, y, mark), { opacity: faded.includes(point) ? 0.4 : 1 }, []));
    const owner = owners?.[point] ?? 0;
    const isOwnStone = mark === (owner > 0 ? "X" : "O");
    if (Math.abs(owner) > 0.1 && !isOwnStone) {
      drawing.append(svg("rect", { ...square(0.42 * Math.abs(owner)), class: "owner", rx: 0.04, fill: owner > 0 ? SLATE : SHELL }));
    }
    if (point === ringed) {
      const stroke = { X: SHELL, O: SLATE }[mark] ?? "#1450c8";
      drawing.append(svg("circle", { cx: x, cy: y, r: mark === "." ? 0.3 : 0.22, fill: "none", stroke, "stroke-width": 0.08 }));
    }
  });
  return drawing;
}

/** @param {number} point @param {number} width @returns {[number, number]} */
function placeOf(point, width) {
  return [point % width, Math.floor(point / width)];
}

/** A stone for the `drawing` of a board. @param {Element} drawing @param {number} x @param {number} y @param {string} mark @returns {SVGElement} */
function stone(drawing, x, y, mark) {
  const shadow = svg("circle", { cx: x + 0.035, cy: y + 0.055, r: STONE_RADIUS, fill: "#000", opacity: 0.25 });
  return svg("g", { class: `stone ${mark}` }, shadow, svg("circle", { cx: x, cy: y, r: STONE_RADIUS, fill: `url(#${drawing.id}${mark})` }));
}

/** @param {string} name @returns {SVGElement} */
function paints(name) {
  const stops = (/** @type {string[]} */ colours) =>
    colours.map((colour, index) => svg("stop", { offset: index / (colours.length - 1), style: `stop-color: ${colour}` }));
  const lit = { cx: 0.36, cy: 0.3, r: 0.75 };
  return svg(
    "defs",
    {},
    svg("linearGradient", { id: `${name}wood`, x2: 1, y2: 0.35 }, ...stops(["var(--wood)", "var(--grain)", "var(--wood)", "var(--grain)"])),
    svg("radialGradient", { id: `${name}X`, ...lit }, ...stops(["#5c5c62", "#222226", "#0a0a0c"])),
    svg("radialGradient", { id: `${name}O`, ...lit }, ...stops(["#ffffff", "#f1efe8", "#bdbab0"])),
  );
}

/** The lines, and the dots that help the eye along them. @param {number} width @param {number} height @returns {SVGElement[]} */
function grid(width, height) {
  const ink = "#4a3713";
  const columns = Array.from({ length: width }, (_, x) => `M${x} 0V${height - 1}`);
  const rows = Array.from({ length: height }, (_, y) => `M0 ${y}H${width - 1}`);
  const dotted = (/** @type {number} */ lines) => {
    const inset = lines >= 12 ? 3 : 2;
    return [...(lines >= 7 ? [inset, lines - 1 - inset] : []), ...(lines >= 15 && lines % 2 ? [(lines - 1) / 2] : [])];
  };
  const dots = dotted(width).flatMap((x) => dotted(height).map((y) => [x, y]));
  if (width % 2 && height % 2 && Math.min(width, height) >= 5) dots.push([(width - 1) / 2, (height - 1) / 2]);
  return [
    svg("path", { d: [...columns, ...rows].join(""), stroke: ink, "stroke-width": 0.028, opacity: 0.85 }),
    svg("rect", { width: width - 1, height: height - 1, fill: "none", stroke: ink, "stroke-width": 0.05 }),
    ...dots.map(([cx, cy]) => svg("circle", { cx, cy, r: 0.09, fill: ink })),
  ];
}

/** @param {number} width @param {number} height @returns {SVGElement[]} */
function coordinates(width, height) {
  const style = `font-size: ${Math.min(0.17 + 0.013 * Math.max(width, height), 0.36)}px`;
  const letters = Array.from({ length: width }, (_, x) => svg("text", { x, y: height - 0.2, style }, COLUMN_LETTERS[x]));
  const numbers = Array.from({ length: height }, (_, y) => svg("text", { x: -0.8, y, style }, `${height - y}`));
  return [...letters, ...numbers];
}

/**
 * Lays a line of play over the `drawing` of a board, as numbered stones. Passes are left out, and a point shows its first stone.
 * @param {Element} drawing @param {number} width @param {number} area @param {number[]} line @param {boolean} isBlackFirst
 */
function drawLine(drawing, width, area, line, isBlackFirst) {
  line.forEach((point, index) => {
    if (point >= area || line.indexOf(point) < index) return;
    const [x, y] = placeOf(point, width);
    const isBlack = isBlackFirst === (index % 2 === 0);
    const number = svg("text", { x, y, class: "number", style: `font-size: 0.5px; fill: ${isBlack ? SHELL : SLATE}` }, `${index + 1}`);
    drawing.append(stone(drawing, x, y, isBlack ? "X" : "O"), number);
  });
}
