// A tree's photos, one at a time, as large as the screen allows.
//
//   openViewer(photos, index)  opens over the page. Each photo is
//     {thumbnail?: URL, original?: URL or async () => Blob | undefined, title, note?, bark?}
//
// The thumbnail shows at once, and the original takes its place if the browser can reach and decode
// it. Left and Right change photo; + and -, the wheel and pinching zoom; Escape and Back close it.

import { alignBox, barkBox } from "./bark-box.js";
import { button, h } from "./dom.js";
import { panAndZoom } from "./gestures.js";
import { mount, Store } from "./store.js";
import { say } from "./words.js";

/** @typedef {{thumbnail?: string | null, original?: string | null | (() => Promise<Blob | undefined>), title: string, note?: string, bark?: number[] | null}} ViewedPhoto */

const MOST_ZOOM = 16;
const WHOLE = { zoom: 1, x: 0, y: 0 };

/** @typedef {{index: number, original: string, isLoading: boolean, zoom: number, x: number, y: number}} ViewingState */

/** @extends {Store<ViewingState>} */
class Viewing extends Store {
  /** @param {ViewedPhoto[]} photos */
  constructor(photos) {
    super({ index: 0, original: "", isLoading: false, ...WHOLE });
    this.photos = photos;
  }

  /** @param {number} wanted */
  async show(wanted) {
    const index = (wanted + this.photos.length) % this.photos.length;
    this.release();
    this.update({ index, original: "", isLoading: true, ...WHOLE });
    const original = await loadOriginal(this.photos[index]);
    if (this.state.index === index && this.state.isLoading) this.update({ original, isLoading: false });
    else URL.revokeObjectURL(original);
  }

  release() {
    URL.revokeObjectURL(this.state.original);
    this.update({ isLoading: false });
  }

  /** The point (aboutX, aboutY) stays where it is. @param {number} factor */
  zoom(factor, aboutX = 0, aboutY = 0) {
    const { zoom: before, x, y } = this.state;
    const zoom = Math.max(1, Math.min(MOST_ZOOM, before * factor));
    this.update({ zoom });
    this.pan((x - aboutX) * (zoom / before - 1), (y - aboutY) * (zoom / before - 1));
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const { zoom, x, y } = this.state;
    /** @param {number} offset @param {number} side */
    const onScreen = (offset, side) => Math.sign(offset) * Math.min(Math.abs(offset), ((zoom - 1) * side) / 2);
    this.update({ x: onScreen(x + dx, innerWidth), y: onScreen(y + dy, innerHeight) });
  }
}

/** @param {ViewedPhoto} photo @returns {Promise<string>} Its address, or "" if it can't be shown. */
async function loadOriginal({ original }) {
  const source = typeof original === "function" ? await original().catch(() => undefined) : original;
  if (!source) return "";
  const address = typeof source === "string" ? source : URL.createObjectURL(source);
  const loads = await new Promise((resolve) => {
    Object.assign(new Image(), { onload: () => resolve(true), onerror: () => resolve(false), src: address });
  });
  if (!loads) URL.revokeObjectURL(address);
  return loads ? address : "";
}

/** @param {Viewing} viewing @param {() => void} close */
function viewerPage(viewing, close) {
  const { index, original, isLoading, zoom, x, y } = viewing.state;
  const { thumbnail, title, note, bark } = viewing.photos[index];
  const src = original || thumbnail;
  /** @param {string} sign @param {string} ariaLabel @param {() => unknown} onclick */
  const control = (sign, ariaLabel, onclick) => h("button", { type: "button", ariaLabel, title: ariaLabel, onclick }, sign);
  const onmount = (/** @type {HTMLElement} */ stage) =>
    panAndZoom(stage, { pan: viewing.pan.bind(viewing), zoom: viewing.zoom.bind(viewing) });
  const style = { transform: `translate(${x}px, ${y}px) scale(${zoom})` };
  const hasOthers = viewing.photos.length > 1;
  return [
    h("div", { className: "viewer-bar" },
      h("p", { role: "status" },
        h("b", {}, say("viewer.title", { number: index + 1, photos: viewing.photos.length, title })),
        note && h("span", {}, note),
        !original && !isLoading && h("span", {}, say(src ? "viewer.smallCopy" : "viewer.cannotShow"))),
      button(say("viewer.close"), close)),
    h("div", { className: "viewer-stage", onmount },
      src && [h("img", { key: index, src, alt: title, draggable: false, style, onload: alignBox }), barkBox(bark, { key: index, style })]),
    h("div", { className: "viewer-bar", "data-repeats": "" },
      hasOthers && control("‹", say("viewer.previous"), () => viewing.show(index - 1)),
      control("−", say("viewer.zoomOut"), () => viewing.zoom(1 / 2)),
      control("+", say("viewer.zoomIn"), () => viewing.zoom(2)),
      hasOthers && control("›", say("viewer.next"), () => viewing.show(index + 1))),
  ];
}

/** @param {ViewedPhoto[]} photos */
export function openViewer(photos, index = 0) {
  const viewing = new Viewing(photos);
  const dialog = Object.assign(document.createElement("dialog"), { className: "viewer" });
  const close = () => dialog.close();
  /** @type {Record<string, () => unknown>} */
  const keys = {
    ArrowLeft: () => viewing.show(viewing.state.index - 1),
    ArrowRight: () => viewing.show(viewing.state.index + 1),
    "+": () => viewing.zoom(2),
    "=": () => viewing.zoom(2),
    "-": () => viewing.zoom(1 / 2),
  };
  dialog.setAttribute("aria-label", say("viewer.photos"));
  dialog.onkeydown = (event) => {
    event.stopPropagation(); // The page's own keys must not act on what the viewer hides.
    if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key]?.();
  };
  dialog.onclose = () => {
    removeEventListener("popstate", close);
    viewing.release();
    dialog.remove();
  };
  addEventListener("popstate", close);
  viewing.show(index);
  mount(dialog, () => viewerPage(viewing, close), viewing);
  document.body.append(dialog);
  dialog.showModal();
}
