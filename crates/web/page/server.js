// Talking to the server, and waiting for it when it is gone.

/** @typedef {{name: string, kind: string, generations?: number[], id?: string, generation?: number, finished?: boolean, results?: string, error?: string}} Entry */
/** @typedef {{folder: string, entries: Entry[]}} Catalog */

/** A server that is gone is tried again after this many milliseconds. */
const RETRY_PAUSE = 1000;
/** A page that asks for nothing learns within this many milliseconds that its server is gone. */
const HEARTBEAT = 3000;

/** The server's reason for not doing what it was asked. */
class Refusal extends Error {}

class Server {
  token = new URLSearchParams(location.search).get("token");
  banner = html("p", { class: "offline", role: "alert" });

  /**
   * The first reply to a request.
   * @param {string} route @param {object} request @param {AbortSignal} [signal] @returns {Promise<any>}
   */
  async ask(route, request, signal) {
    for await (const reply of this.replies(route, request, signal)) return reply;
    throw new Refusal("The server gave no answer.");
  }

  /**
   * Each reply to a request. The server keeps nothing, so a request that is cut off is simply made again.
   * @param {string} route @param {object} request JSON, or a file. @param {AbortSignal} [signal] @returns {AsyncGenerator<any>}
   */
  async *replies(route, request, signal) {
    let wasThere = false;
    for (;;) {
      try {
        for await (const reply of Server.lines(await this.post(route, request, signal))) {
          signal?.throwIfAborted();
          if (reply.error) throw new Refusal(reply.error);
          yield reply;
        }
        return;
      } catch (error) {
        // This is how `fetch` reports a broken connection.
        if (!(error instanceof TypeError)) throw error;
        // A server that is there may only just have come back. If it breaks off twice, it will not take this request.
        const isThere = await this.isThere();
        if (isThere && wasThere) throw new Refusal("The server broke off. If you opened a file, it may be past the limit of 8 MB.");
        wasThere = isThere;
        while (!(await this.isThere())) await pause(RETRY_PAUSE);
        signal?.throwIfAborted();
      }
    }
  }

  /** @param {string} route @param {object} request @param {AbortSignal} [signal] @returns {Promise<Response>} */
  post(route, request, signal) {
    const isFile = request instanceof Blob;
    const headers = new Headers({ "Content-Type": isFile ? "application/octet-stream" : "application/json" });
    if (this.token) headers.set("Authorization", `Bearer ${this.token}`);
    return fetch(`api/${route}`, { method: "POST", headers, body: isFile ? request : JSON.stringify(request), signal });
  }

  /** @param {Response} response @returns {AsyncGenerator<any>} */
  static async *lines(response) {
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
      const lines = (rest + read.value).split("\n");
      rest = lines.pop() ?? "";
      yield* lines.map((line) => JSON.parse(line));
    }
    if (rest) yield JSON.parse(rest);
  }

  /** Whether the server answers. The banner says so if it does not. @returns {Promise<boolean>} */
  async isThere() {
    const response = await this.post("ping", {}).catch(() => null);
    let words = "";
    if (!response) words = "The server is gone. Nothing is lost: this page goes on by itself when `kosumi serve` is back.";
    if (response?.status === 401) words = "The server has a new token. Open the address that it printed; nothing is lost.";
    if (this.banner.textContent !== words) this.banner.textContent = words;
    return words === "";
  }

  async keepWatch() {
    for (;;) {
      await pause(HEARTBEAT);
      if (!document.hidden) await this.isThere();
    }
  }

  /** @returns {Promise<Catalog>} */
  catalog() {
    return this.ask("catalog", {});
  }
}

/** @param {number} milliseconds @returns {Promise<void>} */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Work of which only the newest is wanted. Starting it again stops the last, and its search on the server. */
class Latest {
  controller = new AbortController();

  /** @param {(signal: AbortSignal) => Promise<unknown>} work */
  start(work) {
    this.stop();
    this.controller = new AbortController();
    const { signal } = this.controller;
    work(signal).catch((error) => signal.aborted || complain(error));
  }

  stop() {
    this.controller.abort();
  }
}

const server = new Server();
