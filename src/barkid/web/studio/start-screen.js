// With no project open: make one, open one, or try the demo's.

import { button, h } from "../shared/dom.js";
import { choosePath } from "./chooser.js";

/** @typedef {{home: string, recent: import("./types.js").Entry[]}} Data */

/** @type {import("./types.js").Screen<Data>} */
export const startScreen = {
  title: "Start",
  view(studio, { home, recent }) {
    const place = studio.kept("new project", () => ({ folder: home }));
    /** @param {string} action @param {object} body */
    const open = (action, body) => studio.state.sending || studio.send(`api/${action}`, body, () => studio.go(""));
    /** @param {SubmitEvent} event */
    function create(event) {
      event.preventDefault();
      open("new", { folder: place.folder, name: new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)).get("name") });
    }
    const changePlace = () => choosePath({ title: "Where shall the project be kept?", choice: "Keep it here" }, (folder) => {
      place.folder = folder;
      studio.update();
    });
    return [
      h("h1", {}, "Name a few trees, and barkid names the rest"),
      h("p", { className: "lead" }, "Bring the bark photos from your camera or phone, just as they are. They stay on this computer, and barkid never changes them."),
      h("div", { className: "cards" },
        h("form", { className: "card", onsubmit: create },
          h("h2", {}, "Start a project"),
          h("label", { className: "field" }, "Its name", h("input", { name: "name", required: true, maxLength: 100, autocomplete: "off", placeholder: "Such as the forest's name" })),
          h("p", { className: "muted" }, `It gets a folder in ${place.folder}. `, button("Change", changePlace, "link")),
          h("button", { className: "primary" }, "Start the project")),
        h("section", { className: "card" },
          h("h2", {}, "Go on with one"),
          recent.length ? recent.map((it) => h("button", { key: it.path, type: "button", className: "recent", onclick: () => open("open", { folder: it.path }) }, h("b", {}, it.name), h("small", {}, it.path)))
            : h("p", { className: "muted" }, "Your projects will be listed here."),
          button("Open a project…", () => choosePath({ title: "Which folder holds the project?", choice: "Open this project" }, (folder) => open("open", { folder })))),
        h("section", { className: "card" },
          h("h2", {}, "Try it first"),
          h("p", { className: "muted" }, "The demo is a small survey of drawn trees, with a field sheet. It needs no photos and no network."),
          button("Open the demo", () => open("demo", { folder: place.folder })))),
      studio.state.sending > 0 && h("p", { className: "lead", role: "status" }, "Opening the project…"),
    ];
  },
};
