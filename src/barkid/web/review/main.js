// Starts the review, and ties its stores to the browser: other tabs, reloads and scrolling.

import { MapView } from "../shared/map-view.js";
import { mount } from "../shared/store.js";
import { currentCard, showTree } from "./actions.js";
import { Decisions } from "./decisions.js";
import { isInView, listenToKeys } from "./keys.js";
import { reviewPage } from "./page.js";
import { Place } from "./place.js";
import { isShelfKey } from "./shelf.js";
import { mountStandSection } from "./stand-section.js";

// In a file that has not yet drawn a frame, a busy Chromium may hand out a localStorage that is
// connected to nothing, and silently loses all that is written to it.
await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/** @type {import("./types.js").Survey} */
const survey = JSON.parse(document.getElementById("data")?.textContent ?? "");
const root = /** @type {HTMLElement} */ (document.getElementById("review"));
const decisions = new Decisions(survey);
const place = new Place(survey, decisions);
/** @type {import("./types.js").Page} */
const page = { survey, decisions, place, mapView: new MapView() };

/** A decision can add a species or end a filter above the current card, which must not move for that. */
function mountHoldingCardStill() {
  /** @type {number | undefined} */
  let top;
  decisions.addEventListener("change", () => (top = isInView(currentCard()) ? currentCard()?.getBoundingClientRect().top : undefined));
  mount(root, () => reviewPage(page), decisions, place, page.mapView);
  decisions.addEventListener("change", () => top === undefined || scrollBy(0, (currentCard()?.getBoundingClientRect().top ?? top) - top));
}

function followOtherTabs() {
  let isStale = false;
  function catchUp() {
    if (isStale) decisions.reload();
    isStale = false;
  }
  // Saving a table in another tab writes thousands of keys, which are taken in together.
  window.addEventListener("storage", ({ key }) => {
    if (!isShelfKey(key) || isStale) return;
    isStale = true;
    setTimeout(catchUp, 100);
  });
  for (const type of ["click", "keydown"]) window.addEventListener(type, catchUp, true);
  // A page that waited behind Back heard nothing meanwhile.
  window.addEventListener("pageshow", ({ persisted }) => persisted && decisions.reload());
}

function returnToPlace() {
  const { scroll, current } = place.state;
  history.scrollRestoration = "manual";
  window.addEventListener("pagehide", () => place.update({ scroll: scrollY }));
  if (current) showTree(page, place.current);
  if (scroll !== null) scrollTo(0, scroll);
}

mountHoldingCardStill();
mountStandSection(page);
followOtherTabs();
returnToPlace();
listenToKeys(page);
window.addEventListener("beforeunload", (event) => {
  if (!decisions.isKeeping && decisions.unsaved) event.preventDefault();
});
