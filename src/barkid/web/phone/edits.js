// What a person can do to the survey.

import * as database from "./database.js";
import { blankTree, isEmpty, localTime, photoIdsOf, uuid } from "./record.js";
import { survey } from "./survey.js";

/** Nothing is stored until something is recorded. @returns The draft's id, which is new. */
export function startDraft() {
  const draft = { ...blankTree(uuid()), plot: survey.settings.plot ?? survey.trees[0]?.plot ?? "" };
  survey.keepDraft(draft);
  return draft.id;
}

/** @param {string} id @param {string} part @param {(tree: Tree) => void} change @param {File} [file] Stored as the photo `part`. */
function revise(id, part, change, file) {
  const draft = survey.isDraft(id) && survey.tree(id);
  if (draft) {
    const changed = structuredClone(draft);
    change(changed);
    if (isEmpty(changed)) return survey.keepDraft(changed);
    survey.keepDraft({ ...draft, createdAt: new Date().toISOString() });
  }
  const revised = (/** @type {Tree} */ tree) => {
    change(tree);
    tree.revision++;
  };
  const write = async () => {
    // A picked file is only a reference to the gallery, so its bytes are copied.
    const copy = file && new Blob([await file.arrayBuffer()], { type: file.type });
    await database.reviseTree(id, revised, survey.state.drafts.get(id), copy && [part, copy]);
  };
  survey.save({ key: `${id}/${part}`, ids: [id], preview: revised, write, file });
}

/**
 * @template {"confirmed" | "typed" | "tag" | "plot" | "diameter" | "notes" | "position"} Field
 * @param {string} id @param {Field} field @param {Tree[Field]} value
 */
export function setField(id, field, value) {
  // Correcting an older tree must not change the plot that the person is in now.
  if (field === "plot" && (survey.isDraft(id) || survey.trees[0]?.id === id)) setSetting("plot", String(value));
  revise(id, field, (tree) => void (tree[field] = value));
}

/** @param {string} id @param {File} file @param {string} ending @param {boolean} isFromToday */
export function addPhoto(id, file, ending, isFromToday) {
  const entry = { id: uuid(), ending, size: file.size, name: file.name };
  const today = localTime().slice(0, 10);
  revise(id, entry.id, (tree) => {
    if (!tree.photos.some((photo) => photo.id === entry.id)) tree.photos.push(entry);
    if (isFromToday) tree.date ||= today;
    tree.answer = null;
  }, file);
}

/** @param {string} id @param {string} photoId */
export const removePhoto = (id, photoId) =>
  revise(id, photoId, (tree) => {
    tree.photos = tree.photos.filter((photo) => photo.id !== photoId);
    tree.answer = null;
  });

/** @param {string} id @param {string} photoId @returns The change that adds the photo, until it is stored. */
export const unsavedPhoto = (id, photoId) => survey.state.pending.find((change) => change.key === `${id}/${photoId}`);

/** An answer follows from the photos, so it is no new revision. @param {Tree} answered @param {TreeAnswer | null} answer */
export function noteAnswer(answered, answer) {
  const { id } = answered;
  const note = (/** @type {Tree} */ tree) => {
    if (photoIdsOf(tree) === photoIdsOf(answered)) tree.answer = answer;
  };
  return survey.save({ key: `${id}/answer`, ids: [id], isDerived: true, preview: note, write: () => database.changeTrees([id], note) });
}

/** A tree that an export may hold leaves a mark, which takes it out of the merged exports too. @param {string} id */
export function deleteTree(id) {
  const mark = (/** @type {Tree} */ tree) =>
    void Object.assign(tree, blankTree(id, tree.number, tree.createdAt), { revision: tree.revision + 1, wasPacked: tree.wasPacked, deleted: true });
  const write = () => database.changeTrees([id], (tree) => {
    mark(tree);
    return tree.wasPacked ? undefined : "forget";
  });
  survey.save({ key: `${id}/deleted`, ids: [id], preview: mark, write }, (earlier) => earlier.key.startsWith(id));
}

/** @param {string[]} ids */
export const markPacked = (ids) => changeMany("packed", ids, (tree) => void (tree.wasPacked = true));

/** @param {Tree[]} packed As they were packed: a change made since then still needs an export. */
export function markExported(packed) {
  const revisions = revisionsOf(packed);
  return changeMany("exported", [...revisions.keys()], (tree) => {
    tree.exportedRevision = Math.max(tree.exportedRevision, revisions.get(tree.id) ?? 0);
    tree.wasPacked = true;
  });
}

/** What was learned from them stays. @param {Tree[]} exported As they were exported: one that changed since then stays. */
export async function forgetExported(exported) {
  const revisions = revisionsOf(exported);
  const highest = exported.reduce((most, tree) => Math.max(most, tree.number), 0);
  const write = () => database.changeSettings(({ lastRemoved = 0 }) => ({ lastRemoved: Math.max(lastRemoved, highest) }));
  // Two writes, since the second only deletes and so works on a full disk. It makes room for the first.
  survey.save({ key: `last removed/${highest}`, ids: [], write });
  await changeMany("forget", [...revisions.keys()], (tree) => (tree.revision === revisions.get(tree.id) ? "forget" : undefined));
  await survey.tryAgain();
}

/** @param {string[]} ids Of trees that have left the phone. */
export const forgetExamples = (ids) => survey.save({ key: `unlearn/${ids.join()}`, ids, write: () => database.dropExamples(ids) });

/** @template {keyof Settings} Name @param {Name} name @param {Settings[Name]} value */
export function setSetting(name, value) {
  const settings = { [name]: value };
  survey.save({ key: `settings/${name}`, ids: [], settings, write: () => database.changeSettings(() => settings) });
}

/** @param {Tree[]} trees */
const revisionsOf = (trees) => new Map(trees.map((tree) => [tree.id, tree.revision]));

/** @param {string} purpose @param {string[]} ids @param {(tree: Tree) => void | "forget"} change */
const changeMany = (purpose, ids, change) =>
  survey.save({ key: `${purpose}/${ids.join()}`, ids, write: () => database.changeTrees(ids, change) });
