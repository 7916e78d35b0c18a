// The runs and sweeps of the folder, as they work.

/** @typedef {Progress & {newest: {generation: number, result: string | null, moves: number, width: number, stones: string, sgf: string}[]}} Overview */

/** Okabe and Ito's colours, which people who confuse red and green can tell apart. */
const RUN_COLOURS = [FIRST, "#e69f00", "#cc79a7", "#009e73", "#56b4e9", "#d55e00", "var(--ink)", "#999933"];
/** The least time between two looks at the folder, in milliseconds. */
const SHORTEST_WAIT = 4000;
/** The page waits this many times as long as a look took, so that watching takes little from the runs. */
const WAIT_RATIO = 50;

class WatchScreen {
  /** The names of the runs that are drawn. @type {string[] | null} */
  chosen = recall("watch");
  /** @type {Map<string, Overview>} */
  overviews = new Map();
  /** What the list and the charts were last drawn from. */
  drawn = { list: "", charts: "" };
  /** The line under each run's name in the list. @type {Map<string, HTMLElement>} */
  captions = new Map();
  watching = new Latest();
  list = html("div", { class: "card stack" });
  charts = html("div", {});
  element = html("main", { class: "watch" }, this.list, this.charts);

  /** @param {(net: NetChoice) => void} play @param {(file: Blob) => void} analyse */
  constructor(play, analyse) {
    this.play = play;
    this.analyse = analyse;
  }

  async enter() {
    this.watching.start(async (signal) => {
      let tookBefore = 0;
      while (!signal.aborted) {
        const began = performance.now();
        if (!document.hidden) await this.look(signal).catch((error) => signal.aborted || complain(error));
        const took = performance.now() - began;
        // One slow look may have been the first, or have waited for the server to come back.
        await pause(Math.max(SHORTEST_WAIT, WAIT_RATIO * Math.min(took, tookBefore)));
        tookBefore = took;
      }
    });
  }

  leave() {
    this.watching.stop();
  }

  /** @param {AbortSignal} signal */
  async look(signal) {
    const { folder, entries } = await server.catalog();
    const runs = entries.filter(({ kind }) => kind === "run");
    const known = this.chosen?.filter((name) => runs.some((run) => run.name === name)) ?? [];
    const newest = runs.findLast(({ finished }) => !finished) ?? runs.at(-1);
    const names = known.length === 0 && this.chosen?.length !== 0 && newest ? [newest.name] : known;
    for (const name of names) {
      const { id, generation, finished } = runs.find((run) => run.name === name) ?? {};
      const state = this.overviews.get(name)?.state;
      const isCurrent = state && state.id === id && state.generation === generation && state.plan.finished === finished;
      if (!isCurrent) this.overviews.set(name, await server.ask("run", { name }, signal));
    }
    signal.throwIfAborted();
    this.drawList(folder, entries, names);
    this.drawCharts(names, entries);
  }

  /** @param {string} folder @param {Entry[]} entries @param {string[]} names */
  drawList(folder, entries, names) {
    const listed = entries.filter(({ kind }) => ["run", "sweep", "damaged"].includes(kind));
    const subject = JSON.stringify([listed.map(({ name, kind }) => [name, kind]), names]);
    if (subject !== this.drawn.list) {
      const focused = document.activeElement?.getAttribute("data-name");
      this.drawn.list = subject;
      this.captions.clear();
      const items = listed.map((entry) => this.item(entry, entries, names));
      this.list.replaceChildren(html("h2", {}, `Runs in ${folder}`), ...(items.length ? items : [html("p", {}, "There is none yet.")]));
      for (const box of this.list.querySelectorAll("input")) if (box.dataset.name === focused) box.focus();
    }
    for (const { name, kind, generation, finished, error } of listed) {
      const words = kind === "run" ? `generation ${generation}${finished ? ", finished" : ""}` : (error ?? "a sweep: all its runs");
      this.captions.get(name)?.replaceChildren(words);
    }
  }

  /** @param {Entry} entry @param {Entry[]} entries @param {string[]} names @returns {HTMLElement} */
  item(entry, entries, names) {
    const own = entry.kind === "sweep" ? WatchScreen.runsOf(entry, entries) : [entry.name];
    const isChosen = own.length > 0 && own.slice(-RUN_COLOURS.length).every((name) => names.includes(name));
    const [label, box] = checkbox("", isChosen, () => {
      const others = names.filter((name) => !own.includes(name));
      this.chosen = (box.checked ? [...others, ...own] : others).slice(-RUN_COLOURS.length);
      remember("watch", this.chosen);
      this.enter();
    });
    const caption = html("small", {});
    box.disabled = entry.kind === "damaged";
    box.dataset.name = entry.name;
    this.captions.set(entry.name, caption);
    return filled(label, {}, [html("span", {}, entry.name, caption)]);
  }

  /** The names of a sweep's runs. The sweep may be the folder itself. @param {Entry} sweep @param {Entry[]} entries @returns {string[]} */
  static runsOf(sweep, entries) {
    const under = (/** @type {string} */ prefix) => entries.filter(({ kind, name }) => kind === "run" && name.startsWith(prefix));
    const own = under(`${sweep.name}/runs/`);
    return (own.length > 0 ? own : under("runs/")).map(({ name }) => name);
  }

  /** @param {string[]} names @param {Entry[]} entries */
  drawCharts(names, entries) {
    const runs = names.flatMap((name) => this.overviews.get(name) ?? []);
    const sweeps = entries.filter((entry) => entry.results && WatchScreen.runsOf(entry, entries).some((name) => names.includes(name)));
    const subject = JSON.stringify([runs.map(({ name, state }) => [name, state]), sweeps]);
    if (subject === this.drawn.charts) return;
    this.drawn.charts = subject;
    if (runs.length === 0) {
      const advice = "Tick a run in the list, or start one with `kosumi run`. It appears here by itself.";
      return this.charts.replaceChildren(section("Nothing to watch", advice));
    }
    const drawn = runs.map((run, index) => ({ run, colour: RUN_COLOURS[index] }));
    const opened = [...this.charts.querySelectorAll("details")].map(({ open }) => open);
    const focusable = () => [...this.charts.querySelectorAll("button, summary")];
    const focused = focusable().findIndex((element) => element === document.activeElement);
    this.charts.replaceChildren(
      ...drawn.map(({ run, colour }) => this.heading(run, colour)),
      ...sweeps.map((sweep) => WatchScreen.results(sweep)),
      ratingSection(drawn),
      lossSection(drawn, MAIN_HEADS),
      speedSection(drawn),
      ...runs.flatMap((run) => [this.newestGames(run), gateSection(run, `The gate of ${run.name}`)]),
    );
    this.charts.querySelectorAll("details").forEach((details, index) => (details.open = opened[index] ?? false));
    const refocused = focusable()[focused];
    if (refocused instanceof HTMLElement) refocused.focus({ preventScroll: true });
  }

  /** @param {Overview} run @param {string} colour @returns {HTMLElement} */
  heading(run, colour) {
    const play = button("Play it", () => this.play({ name: run.name, generation: null }), { class: "chip" });
    const name = html("h2", { class: "name" }, html("span", { class: "dot", style: `background: ${colour}` }), run.name, play);
    return html("header", {}, name, ...headline(run));
  }

  /** @param {Overview} run @returns {HTMLElement} */
  newestGames(run) {
    const games = run.newest.map(({ generation, result, moves, width, stones, sgf }) => {
      const caption = `Generation ${generation}: ${result ?? "no result"} in ${moves} moves`;
      return filled(button("", () => this.analyse(new Blob([sgf]))), {}, [board(caption, width, stones, {}), caption]);
    });
    const words = games.length > 0 ? "Click one to go through it." : "It has saved none yet.";
    return section(`The newest games of ${run.name}`, words, html("div", { class: "newest" }, ...games));
  }

  /** A sweep's ratings, from the table in its Markdown. @param {Entry} sweep @returns {HTMLElement} */
  static results({ name, results = "" }) {
    const lines = results.split("\n").filter((line) => line.startsWith("|") && !/^[-|: ]+$/.test(line));
    const cells = (/** @type {string} */ line) => line.split(/(?<!\\)\|/).slice(1, -1).map((cell) => cell.trim().replaceAll(/\\(.)/g, "$1"));
    const rows = lines.map((line, index) => html("tr", {}, ...cells(line).map((text) => html(index === 0 ? "th" : "td", {}, text))));
    return section(`The sweep ${name}`, "Its own matches between the runs.", html("div", { class: "scrolls" }, html("table", {}, ...rows)));
  }
}
