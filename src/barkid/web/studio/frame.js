// What surrounds every screen: the steps, undo, and news of work in the background.

import { button, count, h } from "../shared/dom.js";
import { choosePath } from "./chooser.js";
import { noticeList, optionsHint, progressBar } from "./parts.js";
import { addressOf } from "./studio.js";

/** @import {Studio} from "./studio.js" */

const STEPS = ["add", "trees", "name", "groups", "check", "results"];
/** Tasks whose screens show how they ended. */
const SHOWN_IN_PLACE = ["PreviewPhotos", "PreviewSheet"];

/** @param {Studio} studio */
export function frame(studio) {
  const { project, problem, isStopped } = studio.state;
  const screen = studio.screens[studio.screenName];
  document.title = project ? `${screen.title} · ${project.name} · barkid` : "barkid studio";
  return [
    h("div", { className: "top" },
      h("header", {}, h("b", { className: "brand" }, "barkid"), project && projectBar(studio)),
      isStopped && h("div", { className: "banner failure", role: "alert" },
        "The studio has stopped. All that it showed as done is saved. Start it again, and use the page that it opens."),
      project && !isStopped && [readingBanner(studio), lostBanner(studio), taskBanner(studio)]),
    h("main", { key: studio.screenName, tabIndex: -1, className: `${studio.screenName}-screen`, ariaBusy: String(!studio.data || studio.state.sending > 0) },
      studio.data ? screen.view(studio, studio.data) : !isStopped && !problem && h("p", { className: "empty" }, "One moment…")),
    problem && h("div", { id: "problem", className: "banner failure", role: "alert" },
      h("span", { className: "grow" }, problem), button("Close", () => studio.update({ problem: "" }))),
  ];
}

/** @param {Studio} studio */
function projectBar(studio) {
  const { name, folder, undo, redo } = studio.project;
  const open = studio.screenName === "align" ? "add" : studio.screenName;
  const close = () => studio.send(`${studio.address}/close`, {}, () => studio.go("start"));
  return [
    h("button", { type: "button", className: "project-name", title: `${folder}\nClose this project, and choose another.`, onclick: close }, name),
    h("nav", { ariaLabel: "Steps" }, STEPS.map((step) =>
      h("a", { href: addressOf(step), ariaCurrent: step === open ? "page" : null }, studio.screens[step].title))),
    h("span", { id: "latest", role: "status" }, undo && `Saved: ${undo.description}`),
    h("button", { type: "button", disabled: !undo, title: undo && `Undo: ${undo.description} (Ctrl+Z)`, onclick: () => studio.turnBack("undo") }, "Undo"),
    h("button", { type: "button", disabled: !redo, title: redo && `Redo: ${redo.description} (Ctrl+Y)`, onclick: () => studio.turnBack("redo") }, "Redo"),
  ];
}

/** @param {Studio} studio */
function readingBanner(studio) {
  const { reading, unread, has_backbone } = studio.project;
  const setReading = (/** @type {boolean} */ is_on) => studio.send(`${studio.address}/reading`, { is_on });
  if (reading?.state === "running") return unread > 0 && progressBar(reading, () => setReading(false), "Pause");
  const isPaused = reading?.state === "cancelled";
  if (!unread && !reading?.error && !isPaused) return null;
  return h("div", { className: reading?.error ? "banner failure" : "banner caution" },
    h("span", { className: "grow" }, isPaused && "Reading is paused. ", unread > 0 && `${count(unread, "photo has", "photos have")} not been read yet. `, reading?.error),
    reading?.error && !has_backbone && button("Use the built-in network", () => studio.startTask("UseBackbone", { backbone: "builtin" })),
    button(reading?.error ? "Try again" : "Go on reading", () => setReading(true)));
}

/** @param {Studio} studio */
function lostBanner(studio) {
  const { lost } = studio.project;
  const find = () => choosePath({ title: "Where are the photos now?", choice: "Look in this folder" }, (folder) => studio.startTask("FindPhotos", { folder }));
  return lost > 0 && h("div", { className: "banner caution" },
    h("span", { className: "grow" }, `${count(lost, "photo is", "photos are")} no longer where barkid read them. Your names are safe. Plug in their drive, or show where they are now.`),
    button("Find the photos", find));
}

/** @param {Studio} studio */
function taskBanner(studio) {
  const { task } = studio.project;
  const dismiss = () => studio.send(`${studio.address}/dismiss`, { task: task?.id });
  if (task?.state === "running") return progressBar(task, dismiss);
  if (!task || task.state === "cancelled" || SHOWN_IN_PLACE.includes(task.kind)) return null;
  return h("div", { id: "outcome", className: task.error ? "banner failure" : "banner success", role: "status" },
    h("div", { className: "grow" },
      task.error ? [h("b", {}, `${task.title} failed. `), task.error] : task.result.words.map((/** @type {string} */ it) => h("p", {}, it)),
      noticeList(task.notices),
      task.kind === "Export" && optionsHint([task.error, ...task.notices], "look for its field under Results")),
    task.result?.file && h("a", { className: "button primary", href: `${studio.address}/results/${task.id}`, download: "" }, "Download a copy"),
    button("Close", dismiss));
}
