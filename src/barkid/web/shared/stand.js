// Each survey's stand tables, diameter histogram and species map.
//
//   const view = new StandView();
//   mount(root, () => view.render(stands, {onPick(treeName) {}}), view);
//
// `stands` is barkid's JSON (stand-types.d.ts): give new objects when it changes. The styles are in
// stand.css and map.css.

import { h, render } from "./dom.js";
import { histogram } from "./histogram.js";
import { treeMap } from "./map.js";
import { MapView } from "./map-view.js";
import { standTable } from "./stand-table.js";

/** @import {Child} from "./dom.js" */
/** @import {MapTree, Stand} from "./stand-types.js" */

/** Emits "change" when one of its maps is moved. */
export class StandView extends EventTarget {
  /** By survey. @type {Map<string, MapView<MapTree>>} */
  #mapViews = new Map();
  /** @type {WeakMap<object, HTMLElement>} */
  #drawn = new WeakMap();

  /** @param {Stand[]} stands @param {{onPick?: (tree: string) => void}} handlers */
  render(stands, { onPick } = {}) {
    return stands.map((stand, index) => {
      const groups = stand.legend.map(({ species, colour }) => ({ key: species, label: species, colour }));
      return h("div", { key: stand.survey, className: "stand" },
        stand.survey && h("h2", { className: "survey-name" }, `Survey: ${stand.survey}`),
        h("section", { className: "card stand-summary" },
          stand.summary.map((sentence) => h("p", {}, sentence)),
          stand.cautions.length > 0 && h("ul", {}, stand.cautions.map((caution) => h("li", {}, caution)))),
        h("div", { className: "stand-figures" },
          stand.histogram.length > 0 && this.#once(stand.histogram, () => histogram(stand.histogram, groups)),
          stand.trees.some((tree) => tree.position) && treeMap(this.#mapView(stand.survey), {
            title: "Map of species",
            name: index ? `species map ${index + 1}` : "species map",
            trees: stand.trees,
            groups,
            groupOf: (tree) => tree.species,
            onPick: (tree) => onPick?.(tree.name),
          })),
        stand.tables.map((table) => this.#once(table, () => standTable(table, stand.whose_names))));
    });
  }

  /** A table of thousands of plots must not be described again whenever a map moves. @param {object} data @param {() => Child} describe */
  #once(data, describe) {
    let element = this.#drawn.get(data);
    if (!element) {
      element = document.createElement("div");
      render(element, describe());
      this.#drawn.set(data, element);
    }
    return element;
  }

  /** @param {string} survey */
  #mapView(survey) {
    let mapView = this.#mapViews.get(survey);
    if (!mapView) {
      mapView = new MapView();
      mapView.addEventListener("change", () => this.dispatchEvent(new Event("change")));
      this.#mapViews.set(survey, mapView);
    }
    return mapView;
  }
}
