// A record with its variations, and a place in it.

/** @typedef {{properties: [string, string[]][], children: number[], played: Played | null}} RecordNode */

const MAX_FILE_BYTES = 8 * 2 ** 20;

/** The first value of a node's property. @param {RecordNode} node @param {string} name @returns {string | undefined} */
function property(node, name) {
  return node.properties.find(([own]) => own === name)?.[1][0];
}

/** @param {RecordNode} node @param {string} name @param {string} value */
function setProperty(node, name, value) {
  node.properties = [...node.properties.filter(([own]) => own !== name), [name, [value]]];
}

class GameRecord {
  /** Whether it has changes that are in no file. */
  isEdited = false;

  /**
   * @param {RecordNode[]} nodes The root is the first, and each node comes after its parent.
   * @param {number[]} path The numbers of the nodes from the root to the end of the variation that is followed.
   * @param {number} depth The place on that path of the node that is shown.
   */
  constructor(nodes, path = [0], depth = 0) {
    this.nodes = nodes;
    this.path = path;
    this.depth = depth;
    this.followToTheEnd();
  }

  /** A record with no variations. @param {RecordNode[]} line @returns {GameRecord} */
  static ofLine(line) {
    return new GameRecord(line.map((node, number) => ({ ...node, children: number + 1 < line.length ? [number + 1] : [] })));
  }

  followToTheEnd() {
    for (let next = this.at(this.path.length - 1).children[0]; next !== undefined; next = this.nodes[next].children[0]) this.path.push(next);
  }

  /** @param {number} depth @returns {RecordNode} */
  at(depth) {
    return this.nodes[this.path[depth]];
  }

  get node() {
    return this.at(this.depth);
  }

  /** The nodes up to the one that is shown. */
  get line() {
    return this.wholeLine.slice(0, this.depth + 1);
  }

  /** The node after the shown one, if any. */
  get next() {
    return this.depth + 1 < this.path.length ? this.at(this.depth + 1) : null;
  }

  get wholeLine() {
    return this.path.map((number) => this.nodes[number]);
  }

  /** The number of moves up to the node that is shown. */
  get turn() {
    return this.line.filter((node) => node.played).length;
  }

  /** The numbers of the shown node and of the others that could stand in its place. */
  get siblings() {
    return this.depth > 0 ? this.at(this.depth - 1).children : [0];
  }

  /** Whether the path takes the first variation everywhere. */
  get isOnMainLine() {
    return this.path.every((number, depth) => depth === 0 || this.at(depth - 1).children[0] === number);
  }

  /** @param {number} depth */
  goTo(depth) {
    this.depth = Math.min(Math.max(depth, 0), this.path.length - 1);
  }

  /** @param {number} turn */
  goToTurn(turn) {
    const depths = this.wholeLine.flatMap((node, depth) => (node.played ? [depth] : []));
    this.goTo(turn === 0 ? (depths[0] ?? 1) - 1 : (depths[turn - 1] ?? Infinity));
  }

  /** Goes on to a child of the shown node. @param {number} child */
  enter(child) {
    if (this.path[this.depth + 1] !== child) {
      this.path = [...this.path.slice(0, this.depth + 1), child];
      this.followToTheEnd();
    }
    this.depth += 1;
  }

  /** Shows the next of the siblings, or the one before. @param {number} step */
  switchVariation(step) {
    const sibling = this.siblings[this.siblings.indexOf(this.path[this.depth]) + step];
    if (sibling === undefined) return;
    this.depth -= 1;
    this.enter(sibling);
  }

  /** Goes back to where the path leaves the main line, and follows that again. */
  returnToMainLine() {
    const branch = this.path.findIndex((number, depth) => depth > 0 && this.at(depth - 1).children[0] !== number);
    if (branch < 0) return;
    this.path = this.path.slice(0, branch);
    this.followToTheEnd();
    this.goTo(Math.min(this.depth, branch - 1));
  }

  /** The child of the shown node that plays on a point, if there is one. @param {number} point @returns {number | undefined} */
  childOn(point) {
    return this.node.children.find((child) => this.nodes[child].played?.point === point);
  }

  /** Adds a node after the shown one, and goes on to it. @param {RecordNode} node */
  add(node) {
    this.node.children.push(this.nodes.push(node) - 1);
    this.enter(this.nodes.length - 1);
    this.isEdited = true;
  }

  /** Removes the shown node and all that follows it, and goes back to its parent. */
  cut() {
    if (this.depth === 0) return;
    this.siblings.splice(this.siblings.indexOf(this.path[this.depth]), 1);
    const kept = new Set([0]);
    for (const number of kept) for (const child of this.nodes[number].children) kept.add(child);
    const numbers = new Map([...kept].map((number, place) => [number, place]));
    const renumbered = (/** @type {number} */ number) => numbers.get(number) ?? 0;
    this.nodes = [...kept].map((number) => ({ ...this.nodes[number], children: this.nodes[number].children.map(renumbered) }));
    this.path = this.path.slice(0, this.depth).map(renumbered);
    this.depth -= 1;
    this.followToTheEnd();
    this.isEdited = true;
  }
}

/** The games in a file of any format. @param {Blob} file @returns {Promise<GameRecord[]>} */
async function readRecords(file) {
  if (file.size > MAX_FILE_BYTES) throw new Refusal(`the file is past the limit of ${MAX_FILE_BYTES / 2 ** 20} MB`);
  /** @type {{games: {nodes: RecordNode[]}[], warnings: string[]}} */
  const { games, warnings } = await server.ask("open", file);
  if (warnings.length > 0) tell(`Some of it is left out. ${warnings.slice(0, 3).join("; ")}`);
  return games.map(({ nodes }) => new GameRecord(nodes));
}
