// A store holds a page's state and emits "change"; one function then describes the whole page.
//
//   const store = new Store({ search: "" });       or a subclass, with a method for each action
//   store.update({ search: "teak" });              merges into store.state and emits "change"
//   mount(root, () => h("p", {}, store.state.search), store, ...otherStores);
//
// mount renders at once and after each change, before update returns. It also makes the page count
// a double tap as one tap (taps.js). Keeping the state across reloads is the page's own job.

import { render } from "./dom.js";
import { countDoubleTapsOnce } from "./taps.js";

/** @template {object} State */
export class Store extends EventTarget {
  /** @param {State} state */
  constructor(state) {
    super();
    this.state = state;
  }

  /** With no changes, it only asks for a render. @param {Partial<State>} changes */
  update(changes = {}) {
    this.state = { ...this.state, ...changes };
    this.dispatchEvent(new Event("change"));
  }
}

/** @param {Element} root @param {() => import("./dom.js").Child} view @param {EventTarget[]} stores */
export function mount(root, view, ...stores) {
  let isRendering = false;
  let isStale = false;

  // Removing a focused field fires its handlers, which may update a store in mid-render.
  function refresh() {
    isStale = true;
    if (isRendering) return;
    isRendering = true;
    try {
      while (isStale) {
        isStale = false;
        render(root, view());
      }
    } finally {
      isRendering = false;
    }
  }

  countDoubleTapsOnce();
  for (const store of stores) store.addEventListener("change", refresh);
  refresh();
}
