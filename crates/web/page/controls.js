// Small parts that every screen uses: fields, notices, storage and the choice of a net.

/** @typedef {{name: string | null, generation: number | null}} NetChoice The built-in net has no name, and a run's best net no generation. */

/** The version of what the browser stores. */
const STORAGE_VERSION = 1;
const NOTICE_TIME = 8000;
const RULE_SETS = { chinese: "Chinese", japanese: "Japanese", korean: "Korean", aga: "AGA", "new-zealand": "New Zealand", "tromp-taylor": "Tromp-Taylor" };
/** @type {NetChoice} */
const BUILT_IN = { name: null, generation: null };

const notice = html("div", { class: "notice", role: "status" });
let noticeTimer = 0;

/** Shows some words for a while. @param {string} words */
function tell(words) {
  const dismiss = () => notice.replaceChildren();
  notice.replaceChildren(html("span", {}, words[0].toUpperCase() + words.slice(1)), button("✕", dismiss, { class: "quiet", "aria-label": "Dismiss" }));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(dismiss, NOTICE_TIME);
}

/** @type {Set<string>} */
const warningsGiven = new Set();

/** Shows the first of some warnings that is new. @param {string[]} warnings */
function warnOnce(warnings) {
  const fresh = warnings.filter((words) => !warningsGiven.has(words));
  for (const words of fresh) warningsGiven.add(words);
  if (fresh.length > 0) tell(`Note that ${fresh[0]}.`);
}

/** @param {unknown} error */
function complain(error) {
  tell(error instanceof Error ? error.message : String(error));
  if (!(error instanceof Refusal)) console.error(error);
}

/** What the browser has kept under a key, if anything. @param {string} key @param {Storage} storage @returns {any} */
function recall(key, storage = localStorage) {
  return JSON.parse(storage.getItem(`kosumi.v${STORAGE_VERSION}.${key}`) ?? "null");
}

/** @param {string} key @param {unknown} value @param {Storage} storage */
function remember(key, value, storage = localStorage) {
  try {
    storage.setItem(`kosumi.v${STORAGE_VERSION}.${key}`, JSON.stringify(value));
  } catch {
    warnOnce(["the browser has no room for this game, so save it before you reload"]);
  }
}

/** Offers some SGF as a download. @param {string} sgf @param {string} name */
function saveAs(sgf, name) {
  const address = URL.createObjectURL(new Blob([sgf], { type: "application/x-go-sgf" }));
  html("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/** @param {string} label @param {HTMLElement} control @param {string} kind @returns {HTMLElement} */
function field(label, control, kind = "") {
  control.setAttribute("aria-label", label);
  return html("label", { class: `field ${kind}` }, label, control);
}

/** @param {Record<string, string>} choices Each value with its words. @returns {HTMLSelectElement} */
function menu(choices) {
  return html("select", {}, ...Object.entries(choices).map(([value, words]) => html("option", { value }, words)));
}

/** @param {string} label @param {boolean} isChecked @param {() => void} onChange @returns {[HTMLElement, HTMLInputElement]} */
function checkbox(label, isChecked, onChange) {
  const box = html("input", { type: "checkbox" });
  box.checked = isChecked;
  box.addEventListener("change", onChange);
  return [html("label", { class: "check" }, box, label), box];
}

/** A modal form. It closes once `submit` has succeeded, and otherwise says why that failed. */
class Form {
  fault = html("p", { role: "alert" });

  /** @param {string} title @param {string} action @param {HTMLElement[]} fields @param {() => Promise<void>} submit */
  constructor(title, action, fields, submit) {
    const buttons = [button("Cancel", () => this.element.close()), html("button", { class: "main" }, action)];
    const parts = [html("h2", {}, title), html("div", { class: "fields" }, ...fields), this.fault, html("div", { class: "row even" }, ...buttons)];
    const form = html("form", { class: "stack" }, ...parts);
    /** @type {HTMLDialogElement} */
    this.element = html("dialog", { "aria-label": title }, form);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      submit().then(
        () => this.element.close(),
        (error) => this.fault.replaceChildren(html("span", { class: "failed" }, error.message)),
      );
    });
  }

  open() {
    this.fault.replaceChildren();
    this.element.showModal();
  }
}

/** The board, the rules, the handicap and the komi of a new game. */
class SetupFields {
  size = html("input", { type: "text", value: "9", list: "sizes", required: "" });
  rules = menu(RULE_SETS);
  handicap = html("input", { type: "number", min: 0, max: 9, value: 0, required: "" });
  komi = html("input", { type: "number", step: 0.5, placeholder: "the usual" });
  elements = [field("Board, as 13 or 9x13", this.size), field("Rules", this.rules), field("Handicap", this.handicap), field("Komi", this.komi)];

  /** @returns {{size: string, rules: string, handicap: number, komi: number | null}} */
  get value() {
    const komi = this.komi.value === "" ? null : this.komi.valueAsNumber;
    return { size: this.size.value.trim(), rules: this.rules.value, handicap: this.handicap.valueAsNumber, komi };
  }

  set value({ size, rules, handicap, komi }) {
    this.size.value = size;
    this.rules.value = rules;
    this.handicap.value = String(handicap);
    this.komi.value = String(komi ?? "");
  }
}

/** A menu of nets, and a slider through the generations of a run. Its far end is the run's best net. */
class NetPicker {
  /** @type {Entry[]} */
  entries = [];
  menu = html("select", {});
  slider = html("input", { type: "range", min: 0, "aria-label": "Generation" });
  caption = html("span", {});
  generations = html("label", { class: "field" }, this.caption, this.slider);

  /** @param {string} label @param {() => void} onChange */
  constructor(label, onChange) {
    this.element = html("div", { class: "stack wide" }, field(label, this.menu), this.generations);
    this.menu.addEventListener("change", () => {
      this.value = { name: this.menu.value || null, generation: null };
      onChange();
    });
    this.slider.addEventListener("input", () => {
      this.describe();
      onChange();
    });
    this.offer([]);
  }

  /** Fills the menu, and keeps the choice if that is still there. @param {Entry[]} entries */
  offer(entries) {
    const chosen = this.value;
    this.entries = entries.filter(({ kind }) => ["run", "training", "net"].includes(kind));
    const options = this.entries.map(({ name }) => html("option", { value: name }, name));
    this.menu.replaceChildren(html("option", { value: "" }, "Built-in"), ...options);
    this.value = chosen;
  }

  get kept() {
    return this.entries.find(({ name }) => name === this.menu.value)?.generations ?? [];
  }

  /** @returns {NetChoice} */
  get value() {
    return { name: this.menu.value || null, generation: this.kept[this.slider.valueAsNumber] ?? null };
  }

  set value({ name, generation }) {
    this.menu.value = this.entries.some((entry) => entry.name === name) ? (name ?? "") : "";
    const place = generation === null ? -1 : this.kept.indexOf(generation);
    this.slider.max = String(this.kept.length);
    this.slider.valueAsNumber = place < 0 ? this.kept.length : place;
    this.generations.hidden = this.kept.length === 0;
    this.describe();
  }

  describe() {
    const { generation } = this.value;
    this.caption.textContent = generation === null ? "Its best net" : `Generation ${generation}`;
    this.slider.setAttribute("aria-valuetext", this.caption.textContent);
  }
}

/** @param {NetChoice} net @returns {string} */
function netName({ name, generation }) {
  return name === null ? "Kosumi" : `${name}${generation === null ? "" : `@${generation}`}`;
}

/** @param {string} color @param {string} name @param {string} detail @param {boolean} isToMove @returns {HTMLElement} */
function playerCard(color, name, detail, isToMove) {
  return html("div", { class: `player${isToMove ? " to-move" : ""}` }, html("b", { title: name }, stoneDot(color), name), detail);
}
