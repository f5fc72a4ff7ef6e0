// Giving the open tree a position. The phone's position is the tree's only if the person is there:
// that is taken for granted while a tree is first recorded, and after that only when they say so.

import { Store } from "../shared/store.js";
import { say } from "../shared/words.js";
import { setField } from "./edits.js";
import { GOOD_METRES, metresApart, refines, watchPosition } from "./position.js";
import { route } from "./route.js";
import { survey } from "./survey.js";

// A screen that is left open can travel back to camp.
const FIRST_VISIT_MS = 10 * 60_000;

/**
 * @typedef {object} LocatingState
 * @property {AbortController | null} search
 * @property {boolean} wasSought On this visit.
 * @property {boolean} wasCleared On this visit.
 * @property {string} outcome Why the last search changed nothing.
 * @property {Fix | null} elsewhere Where the phone is, if that is not where the tree is.
 * @property {string} missedTreeId The tree that was just left without the position that was sought.
 */

/** @type {LocatingState} */
const AT_REST = { search: null, wasSought: false, wasCleared: false, outcome: "", elsewhere: null, missedTreeId: "" };

/** @extends {Store<LocatingState>} */
class Locating extends Store {
  constructor() {
    super(AT_REST);
    // A later fix would be the next tree's.
    route.addEventListener("leave", () => {
      this.state.search?.abort();
      const isMissed = this.state.wasSought && !this.state.wasCleared;
      this.update({ ...AT_REST, missedTreeId: isMissed ? route.state.treeId : "" });
    });
  }

  /** @param {string} id */
  afterCameraPhoto(id) {
    const tree = survey.tree(id);
    const isFirstVisit = tree && route.state.isNewTree && route.state.treeId === id && Date.now() - Date.parse(tree.createdAt) < FIRST_VISIT_MS;
    const isPlaced = (tree?.position?.accuracy ?? Infinity) <= GOOD_METRES;
    if (survey.settings.gps && isFirstVisit && !isPlaced && !this.state.wasCleared) this.#seek(id, false);
  }

  /** The person says that they are at the tree. @param {string} id */
  useGps(id) {
    return this.#seek(id, true);
  }

  /** @param {string} id */
  moveHere(id) {
    const { elsewhere } = this.state;
    if (elsewhere) setField(id, "position", elsewhere);
    this.stay();
  }

  stay() {
    this.state.search?.abort();
    this.update({ search: null, elsewhere: null });
  }

  /** @param {string} id */
  clear(id) {
    this.stay();
    this.update({ wasCleared: true, outcome: "" });
    setField(id, "position", null);
  }

  /** @param {string} id @param {boolean} isAsked */
  async #seek(id, isAsked) {
    if (this.state.search) return;
    const search = new AbortController();
    let isTaken = false;
    this.update({ search, wasSought: true, wasCleared: false, outcome: "", elsewhere: null });
    const failure = await watchPosition(search.signal, (fix) => {
      const tree = survey.tree(id);
      if (!tree) return search.abort();
      if (!tree.position || refines(fix, tree.position)) {
        isTaken = true;
        this.update({ elsewhere: null });
        setField(id, "position", fix);
      } else if (isAsked) {
        this.update({ elsewhere: metresApart(fix, tree.position) > tree.position.accuracy ? fix : null });
      }
    });
    const isNoBetter = isAsked && !isTaken && !this.state.elsewhere;
    if (this.state.search === search) this.update({ search: null, outcome: failure || (isNoBetter ? say("position.noBetter") : "") });
  }
}

export const locating = new Locating();
