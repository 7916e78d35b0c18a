// The frame of the page: its tabs and its theme, and records that are dropped or pasted on any screen.

class App {
  analyse = new AnalyseScreen((file) => this.open(file));
  play = new PlayScreen((record) => this.study([record]).catch(complain));
  watch = new WatchScreen(
    (net) => this.switchTo("play").then(() => this.play.offerNewGame({ net })).catch(complain),
    (file) => this.open(file),
  );
  /** @type {Record<string, {element: HTMLElement, enter(): Promise<void>, leave(): void}>} */
  screens = { play: this.play, analyse: this.analyse, watch: this.watch };
  tabs = Object.keys(this.screens).map((name) => html("a", { href: `#${name}` }, name[0].toUpperCase() + name.slice(1)));
  /** @type {HTMLElement} */
  shown = html("main", {});
  name = "";
  /** It is fulfilled once the screen that is shown has what the browser kept for it. */
  entering = Promise.resolve();

  start() {
    const theme = button("◐", () => App.setTheme(App.isDark() ? "light" : "dark"), { class: "quiet", "aria-label": "Light or dark" });
    const sizes = html("datalist", { id: "sizes" }, ...[9, 13, 19].map((value) => html("option", { value })));
    const bar = html("header", { class: "bar" }, html("h1", {}, "Kosumi"), html("nav", {}, ...this.tabs), theme);
    document.body.append(server.banner, bar, this.shown, notice, sizes);
    document.documentElement.dataset.theme = recall("theme") ?? "";

    const follow = () => this.switchTo(location.hash.slice(1)).catch(complain);
    addEventListener("hashchange", follow);
    addEventListener("keydown", (event) => this.name === "analyse" && this.analyse.onKey(event));
    addEventListener("dragover", (event) => event.preventDefault());
    addEventListener("drop", (event) => this.receive(event, event.dataTransfer));
    addEventListener("paste", (event) => event.target instanceof HTMLInputElement || this.receive(event, event.clipboardData));
    // The browser keeps one game, which only one tab at a time can play.
    addEventListener("storage", ({ key }) => this.name === "play" && key?.endsWith(".play") && this.play.standBy());
    follow();
    server.keepWatch();
  }

  /** @param {string} wanted */
  async switchTo(wanted) {
    const name = Object.hasOwn(this.screens, wanted) ? wanted : "play";
    if (name === this.name) return;
    this.screens[this.name]?.leave();
    this.name = name;
    if (location.hash !== `#${name}` && (location.hash || name !== "play")) history.pushState(null, "", `#${name}`);
    for (const tab of this.tabs) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
    const screen = this.screens[name];
    this.shown.replaceWith(screen.element);
    this.shown = screen.element;
    this.entering = screen.enter();
    await this.entering;
  }

  /** Opens the file or the text that was dropped or pasted. @param {Event} event @param {DataTransfer | null} data */
  receive(event, data) {
    const text = data?.getData("text/plain");
    const file = data?.files[0] ?? (text ? new Blob([text]) : null);
    event.preventDefault();
    if (file) this.open(file);
  }

  /** @param {Blob} file */
  async open(file) {
    try {
      await this.study(await readRecords(file));
    } catch (error) {
      complain(error instanceof Refusal && file instanceof File ? new Refusal(error.message.replace("the file", () => `“${file.name}”`)) : error);
    }
  }

  /** @param {GameRecord[]} records */
  async study(records) {
    await this.switchTo("analyse");
    await this.entering;
    this.analyse.offer(records);
  }

  static isDark() {
    const { theme } = document.documentElement.dataset;
    return theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  }

  /** @param {string} theme */
  static setTheme(theme) {
    document.documentElement.dataset.theme = theme;
    remember("theme", theme);
  }
}

new App().start();
