import type { Position } from "../shared/geometry.js";
import type { Label } from "../shared/names.js";
import type { Stand } from "../shared/stand-types.js";

export type Status = "identified" | "uncertain" | "unfamiliar" | "error";

/** What barkid.survey.report gives the page. Times are milliseconds since 1970, and "" is no name. */
export interface Survey {
  id: string;
  /** `modifiedAt` is 0 if there is no table. `isReview` says that this page once saved it. */
  table: { modifiedAt: number; isReview: boolean };
  labels: Label[];
  language: string;
  /** The user's own. */
  columns: string[];
  trees: Tree[];
  stands: Stand[];
}

export interface Tree {
  /** No two trees of a survey share it. */
  name: string;
  occurrenceId: string;
  /** The model's, as are `species`, `genus` and `candidates`. */
  status: Status;
  species: string | null;
  genus: string | null;
  /** An unfamiliar tree's are only its closest matches, with no probability. With no bark, it has none. */
  candidates: { species: string; probability: number | null }[];
  /** The table's, as are `nonName`, `confirmedAt` and `recorded`. */
  confirmed: string;
  /** What stood in the table in place of a confirmed species, such as "dead". */
  nonName: string;
  confirmedAt: string;
  recorded: string;
  warnings: string[];
  doubts: ("photos" | "species" | "distance" | "diameter" | "numbers" | "bursts" | "shared")[];
  position: Position | null;
  takenAt: string | null;
  /** One for each of the survey's columns. */
  cells: string[];
  /** `ask` and `group`, if barkid suggest wrote the report. */
  added: Record<string, number | null>;
  photos: Photo[];
}

export interface Photo {
  path: string;
  /** From its content. A photo that could not be read has neither id. */
  id?: string;
  formerTreeId?: string;
  thumbnail: string | null;
  /** The part that was read: left, top, right and bottom, as shares. Null if it has no bark, or is unreadable. */
  bark: number[] | null;
  status: Status;
  best: string | null;
  warnings: string[];
  position: Position | null;
}

/** What the browser keeps for one tree. Reports already made go on reading it, so only add to it. */
export interface Decision {
  survey: string;
  tree: string;
  photos: string[];
  /** A few photos of the whole survey, which vouch for a tree that has none. */
  witnesses: string[];
  name: string;
  /** 0 if it is not known. */
  at: number;
  /** The names that Undo brings back, the next one last. */
  earlier: string[];
  /** Oldest first. */
  copies: Copy[];
  /** The tokens of the rivals that the person has answered. */
  answered: string[];
}

/** What a table said of the tree at some time. */
export interface Copy {
  /** A `table` made a report. A `download` becomes `saved` when the person says that it arrived. */
  kind: "table" | "download" | "saved";
  name: string;
  at: number;
  /** A download's confirmed_at. */
  decidedAt?: number;
}

/** A name that may be the tree's, and that the page will not take without being told to. */
export interface Rival {
  name: string;
  source: "table" | "browser" | "other survey" | "other photos" | "former report";
  token?: string;
}

/** Where a tree stands, once its table row and the browser's decisions are put together. */
export interface Standing {
  name: string;
  at: number;
  rivals: Rival[];
  /** Whether `name` is the browser's decision, and not the table's word against it. */
  isDecided: boolean;
}

/** What every part of the page is given. */
export interface Page {
  survey: Survey;
  decisions: import("./decisions.js").Decisions;
  place: import("./place.js").Place;
  mapView: import("../shared/map-view.js").MapView<Tree>;
}
