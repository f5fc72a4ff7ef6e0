// The page's one store: the project's status, the open screen's data, and sending changes in order.
// The project itself lives on the server, so a reload loses nothing but ticks and half-typed text.

import { Store } from "../shared/store.js";
import { get, post, Refusal } from "./api.js";

/** @import {ProjectStatus, Route, Screen, Seen} from "./types.js" */

const POLL_MS = 1000;
const BUSY_POLL_MS = 300;
/** A key or click this soon after new trees appear was meant for the ones before. */
const LOOKING_MS = 350;

/**
 * @typedef {object} State
 * @property {ProjectStatus | null | undefined} project  Undefined until the server has answered.
 * @property {Route} route
 * @property {{screen: string, revision: number, data: any} | null} loaded
 * @property {string} problem
 * @property {boolean} isStopped
 * @property {number} sending  How many changes are on their way.
 */

/** @extends {Store<State>} */
export class Studio extends Store {
  /** What a screen keeps until another project is opened, such as ticks. @type {Map<string, any>} */
  #kept = new Map();
  /** Trees' versions after the changes that were queued ahead of the one being sent. @type {Map<number, number>} */
  #versions = new Map();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #loads = 0;
  #isLoading = false;
  #shownAt = 0;

  /** @param {Record<string, Screen>} screens */
  constructor(screens) {
    super({ project: undefined, route: routeInAddress(), loaded: null, problem: "", isStopped: false, sending: 0 });
    this.screens = screens;
  }

  get project() {
    return /** @type {ProjectStatus} */ (this.state.project);
  }

  get screenName() {
    const { project, route } = this.state;
    if (!project) return "start";
    return route.screen in this.screens && route.screen !== "start" ? route.screen : project.trees ? "name" : "add";
  }

  /** The open screen's data, once it has come. */
  get data() {
    return this.state.loaded?.screen === this.screenName ? this.state.loaded.data : undefined;
  }

  /** Whether what is shown is about to be replaced. */
  get isBusy() {
    return this.state.sending > 0 || this.#isLoading;
  }

  /** False while a change is on its way, and until the person has had time to see its result. */
  get hasSettled() {
    return !this.isBusy && performance.now() - this.#shownAt > LOOKING_MS;
  }

  /** @template T @param {string} name @param {() => T} initial @returns {T} */
  kept(name, initial) {
    if (!this.#kept.has(name)) this.#kept.set(name, initial());
    return this.#kept.get(name);
  }

  start() {
    addEventListener("hashchange", () => {
      this.update({ route: routeInAddress(), problem: "" });
      this.load();
    });
    // Another tab may have changed the project meanwhile.
    addEventListener("visibilitychange", () => document.hidden || this.refresh());
    const poll = async () => {
      await this.#catchUp();
      setTimeout(poll, this.state.project?.task?.state === "running" ? BUSY_POLL_MS : POLL_MS);
    };
    poll();
  }

  /** @param {string} screen @param {Record<string, string>} parameters */
  go(screen, parameters = {}) {
    if (addressOf(screen, parameters) !== location.hash) history.pushState(null, "", addressOf(screen, parameters));
    this.update({ route: routeInAddress() });
    return this.load();
  }

  /** Notes what is shown in the address, so that a reload and Back return to it. @param {Record<string, string>} parameters */
  pin(parameters) {
    history.replaceState(null, "", addressOf(this.screenName, parameters));
    this.update({ route: routeInAddress() });
  }

  async load({ isInBackground = false } = {}) {
    const [number, screen, { project, route }] = [++this.#loads, this.screenName, this.state];
    this.#isLoading ||= !isInBackground;
    const data = await get(project ? `${this.address}/screens/${screen}` : "api/start", route.parameters).catch((error) => this.#report(error));
    if (number !== this.#loads) return;
    this.#shownAt = performance.now();
    this.#isLoading = false;
    if (!data) return;
    this.screens[screen].onLoad?.(this, data);
    this.update({ loaded: { screen, revision: project?.revision ?? 0, data } });
  }

  async refresh() {
    await this.#readStatus();
    await this.load();
  }

  /** Where the project's own routes start. A tab that still shows another project is refused there. */
  get address() {
    return `api/projects/${this.project.id}`;
  }

  /**
   * Sends after whatever was sent before, and shows the result. Gives the answer, or undefined if it was refused.
   * @param {string} address @param {object | (() => object)} body
   * @param {(answer: any) => unknown} [then]  Is called on success, in place of loading the screen again.
   */
  send(address, body = {}, then = () => this.load()) {
    const sendNow = async () => {
      const answer = await post(address, typeof body === "function" ? body() : body).catch((error) => this.#report(error));
      await this.#readStatus();
      await (answer ? then(answer) : this.load());
      return answer;
    };
    const finish = () => {
      this.update({ sending: this.state.sending - 1 });
      if (!this.state.sending) this.#versions.clear();
    };
    this.update({ sending: this.state.sending + 1, problem: "" });
    const sent = this.#queue.then(sendNow).finally(finish);
    this.#queue = sent.catch(reportError);
    return sent;
  }

  /**
   * One step that can be undone; barkid/studio lists the kinds. `tree`, `to` and `trees` may be whole trees.
   * @param {string} edit @param {Record<string, any>} fields @param {() => unknown} [then]
   */
  edit(edit, { tree, to, trees, ...fields }, then = () => this.load()) {
    const body = () => ({
      edit, ...fields,
      tree: tree && this.#asNow(tree),
      to: typeof to === "object" ? this.#asNow(to) : to,
      trees: trees?.map((/** @type {Seen} */ it) => this.#asNow(it)),
    });
    return this.send(`${this.address}/edit`, body, (/** @type {Seen[]} */ changed) => {
      for (const { id, version } of changed) this.#versions.set(id, version);
      return then();
    });
  }

  /** Starts long work; barkid/studio/tasks.py lists the kinds. @param {string} task @param {object} fields */
  startTask(task, fields = {}) {
    return this.send(`${this.address}/task`, { task, ...fields });
  }

  /** The latest task, if it is of this kind. @param {string} kind */
  task(kind) {
    return this.project.task?.kind === kind ? this.project.task : null;
  }

  /** @param {"undo" | "redo"} direction */
  turnBack(direction) {
    if (!this.state.project?.[direction]) return;
    // The step is read when the request leaves, so that quick presses undo one step each.
    this.send(`${this.address}/${direction}`, () => ({ step: this.state.project?.[direction]?.id ?? 0 }), (/** @type {number[]} */ trees) => {
      if (this.screenName === "name" && trees.length === 1) this.pin({ tree: String(trees[0]) });
      return this.load();
    });
  }

  /** Typing in one field and then the next sends two changes, and the second must not look stale. @param {Seen} tree */
  #asNow({ id, version }) {
    return { id, version: this.#versions.get(id) ?? version };
  }

  async #catchUp() {
    const task = this.state.project?.task;
    await this.#readStatus();
    const { project, loaded, sending, isStopped } = this.state;
    if (isStopped || sending || this.#isLoading) return;
    const hasTaskEnded = task?.state === "running" && project?.task?.state !== "running";
    const isBehind = project && loaded?.revision !== project.revision && this.screens[this.screenName].isLive?.(this.data ?? {});
    if (!this.data || hasTaskEnded || isBehind) await this.load({ isInBackground: true });
  }

  async #readStatus() {
    const status = await get("api/status").catch((error) => this.#report(error));
    if (!status) return;
    if (status.project?.id !== this.state.project?.id) {
      this.#kept.clear();
      this.state.loaded = null;
    }
    this.update({ project: status.project, isStopped: false });
  }

  /** @param {Error} error @returns {undefined} */
  #report(error) {
    if (error instanceof Refusal && !error.status) this.update({ isStopped: true });
    else this.update({ problem: error.message });
  }
}

/** @param {string} screen @param {Record<string, string>} parameters */
export function addressOf(screen, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return `#${screen}${query.size ? `?${query}` : ""}`;
}

/** @returns {Route} */
function routeInAddress() {
  const [screen, query] = location.hash.slice(1).split("?");
  return { screen, parameters: Object.fromEntries(new URLSearchParams(query)) };
}
