// Elements, and charts that are drawn again whenever their width changes.

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {{x: number, y: number | null, low?: number, high?: number}} Datum */
/** @typedef {{name: string, colour: string, data: Datum[], dots?: boolean, dashed?: boolean}} Series */
/**
 * @typedef {object} Chart
 * @property {Series[]} series
 * @property {string} unit Of the horizontal axis.
 * @property {number} [height]
 * @property {[number, number]} [range] Of the vertical axis, if the data should not choose it.
 * @property {{name: string, y: number}[]} [levels] Named horizontal lines.
 * @property {number} [cursor] Where a vertical line stands.
 * @property {{x: number, y: number, label: string}[]} [marks] Places that stand out.
 * @property {(x: number) => void} [onPick] Hears where on the horizontal axis the chart was clicked.
 */

/**
 * @template {Element} T
 * @param {T} element @param {Attributes} attributes @param {(Node | string)[]} children
 * @returns {T}
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {(Node | string)[]} children @returns {SVGElement} */
function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {number} value @returns {string} */
function short(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

/** About `count` round numbers. @param {number} low @param {number} high @param {number} count @returns {number[]} */
function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step + 0);
}

/**
 * A drawing that fills the width it is given.
 * @param {(width: number) => Element} draw @param {number} height @returns {HTMLElement}
 */
function fitted(draw, height) {
  const frame = html("div", { style: `height: ${height}px` });
  let drawnWidth = 0;
  const redraw = () => {
    if (frame.clientWidth === drawnWidth || frame.clientWidth === 0) return;
    drawnWidth = frame.clientWidth;
    frame.replaceChildren(draw(drawnWidth));
  };
  new ResizeObserver(redraw).observe(frame);
  queueMicrotask(redraw);
  return frame;
}

/** @param {string} title @param {Chart} chart @returns {HTMLElement} */
function figure(title, chart) {
  const height = chart.height ?? 150;
  return html("figure", {}, html("figcaption", {}, html("b", {}, title)), fitted((width) => plot(title, chart, width, height), height));
}

/** @param {string} title @param {Chart} chart @param {number} width @param {number} height @returns {SVGElement} */
function plot(title, { series, unit, range, levels = [], cursor, marks = [], onPick }, width, height) {
  const drawing = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title });
  const known = series.map(({ data }) => data.flatMap(({ y, ...rest }) => (y === null ? [] : [{ y, ...rest }])));
  const all = known.flat();
  if (all.length === 0) return filled(drawing, {}, [svg("text", { x: 0, y: 24 }, "Nothing yet")]);

  // A band may reach much further than its line, and is then cut off at the edge.
  const ends = all.flatMap(({ y, low = y, high = y }) => [Math.max(low, y - 300), Math.min(high, y + 300)]);
  const heights = [...ends, ...levels.map(({ y }) => y)];
  const margin = 0.06 * (Math.max(...heights) - Math.min(...heights)) || 1;
  const [bottom, top] = range ?? [Math.min(...heights) - margin, Math.max(...heights) + margin];
  const end = Math.max(...all.map(({ x }) => x)) || 1;
  const [left, right, floor] = [44, width - 10, height - 30];
  const across = (/** @type {number} */ x) => left + (x / end) * (right - left);
  const up = (/** @type {number} */ y) => floor - Math.min(Math.max((y - bottom) / (top - bottom), 0), 1) * (floor - 8);

  for (const y of ticks(bottom, top, Math.max(height / 35, 5))) {
    drawing.append(svg("line", { x1: left, x2: right, y1: up(y), y2: up(y), stroke: "var(--rule)" }));
    drawing.append(svg("text", { x: left - 6, y: up(y) + 4, "text-anchor": "end" }, short(y)));
  }
  for (const x of ticks(0, end, Math.max(width / 60, 2)).filter((tick) => unit !== "move" || Number.isInteger(tick))) {
    drawing.append(svg("text", { x: across(x), y: floor + 14, "text-anchor": "middle" }, short(x)));
  }
  drawing.append(svg("text", { x: right, y: height - 3, "text-anchor": "end" }, unit));
  for (const { name, y } of levels) {
    const dashed = { stroke: "var(--second)", "stroke-dasharray": "5 4" };
    drawing.append(svg("line", { x1: left, x2: right, y1: up(y), y2: up(y), ...dashed }));
    const label = name.length * 6 > right - left ? `${name.slice(0, (right - left) / 6)}…` : name;
    drawing.append(svg("text", { x: right, y: up(y) - 4, "text-anchor": "end", style: "fill: var(--second)" }, label));
  }
  series.forEach(({ name, colour, dots, dashed }, index) => {
    const data = known[index];
    const line = (/** @type {(datum: (typeof data)[0]) => number} */ part) =>
      data.map((datum) => `${across(datum.x)},${up(part(datum))}`);
    const band = [...line(({ y, high = y }) => high), ...line(({ y, low = y }) => low).reverse()];
    drawing.append(svg("polygon", { points: band.join(" "), fill: colour, opacity: 0.15 }));
    const points = line(({ y }) => y).join(" ");
    const stroke = { stroke: colour, "stroke-width": 1.6, "stroke-linejoin": "round", "stroke-dasharray": dashed ? "3 3" : "none" };
    drawing.append(svg("polyline", { points, fill: "none", ...stroke }));
    for (const { x, y } of data) {
      const fill = dots || data.length === 1 ? colour : "transparent";
      const tip = svg("title", {}, `${name}: ${short(y)} at ${short(x)} (${unit})`);
      drawing.append(svg("circle", { cx: across(x), cy: up(y), r: 3.5, fill }, tip));
    }
  });
  if (cursor !== undefined) {
    drawing.append(svg("line", { x1: across(cursor), x2: across(cursor), y1: 8, y2: floor, stroke: "var(--ink)" }));
  }
  const picked = (/** @type {MouseEvent} */ event) => {
    const at = event.clientX - drawing.getBoundingClientRect().left;
    onPick?.(Math.min(Math.max((at - left) / (right - left), 0), 1) * end);
  };
  if (onPick) filled(drawing, { class: "pickable" }, []).addEventListener("click", picked);
  for (const { x, y, label } of marks) {
    const diamond = { d: `M${across(x)} ${up(y) - 6}l6 6-6 6-6-6z`, fill: "var(--second)", stroke: "var(--paper)" };
    const mark = svg("path", { ...diamond, class: "mark" }, svg("title", {}, label));
    mark.addEventListener("click", (event) => {
      event.stopPropagation();
      onPick?.(x);
    });
    drawing.append(mark);
  }
  return drawing;
}

const [FIRST, SECOND] = ["var(--first)", "var(--second)"];

/** @param {string} title @param {string} text @param {Node[]} content @returns {HTMLElement} */
function section(title, text, ...content) {
  return html("section", {}, html("h2", {}, title), html("p", {}, text), ...content);
}

/** The colours of the two lines in a chart of losses. @returns {HTMLElement} */
function lossKey() {
  return html("p", {}, html("span", { style: `color: ${FIRST}` }, "● training "), html("span", { style: `color: ${SECOND}` }, "● held out"));
}
