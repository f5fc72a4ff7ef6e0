// What the studio's server sends. barkid/studio/views.py, screens.py and jobs.py make these.

export interface Photo {
  id: number;
  /** Changes with the photo's content, so that a browser may keep its pictures. */
  version: string;
  name: string;
  is_read: boolean;
  bark: number[] | null;
  warnings: string[];
}

/** A probability of null marks a species as only a closest match. */
export interface Candidate { species: string; probability: number | null }

export interface Seen { id: number; version: number }

export interface Tree extends Seen {
  title: string;
  photos: Photo[];
  species: string;
  state: "named" | "identified" | "uncertain" | "unfamiliar" | "waiting" | "no photo" | "left out";
  candidates: Candidate[];
  survey: string;
  plot: string;
  tag: string;
  diameter: string;
  notes: string;
  recorded_species: string | null;
  taken_at: string | null;
  warnings: string[];
}

export interface SheetRow { tag: string; plot: string; diameter: string; species: string | null; photos: string }

export interface Vocabulary { labels: import("../shared/names.js").Label[]; own: string[] }

/** Of the trees that are in the survey. */
export interface Tally { trees: number; named: number; identified: number }

export interface Job {
  id: number;
  kind: string;
  title: string;
  state: "running" | "done" | "failed" | "cancelled";
  stage: string;
  done: number;
  total: number | null;
  notices: string[];
  error: string | null;
  result: any;
}

export interface PastStep { id: number; description: string }

export interface ProjectStatus {
  id: string;
  name: string;
  folder: string;
  revision: number;
  trees: number;
  has_backbone: boolean;
  unread: number;
  lost: number;
  undo: PastStep | null;
  redo: PastStep | null;
  reading: Job | null;
  task: Job | null;
}

export interface Entry { name: string; path: string; kind: "folder" | "sheet" | "export" | "model" }

export interface FolderView { trail: Entry[]; entries: Entry[]; unlisted: number; photos: number; has_project: boolean; places: Entry[] }

export interface Route { screen: string; parameters: Record<string, string> }

export interface Screen<Data = any> {
  title: string;
  /** `data` is what the server sends for this screen. */
  view(studio: import("./studio.js").Studio, data: Data): import("../shared/dom.js").Child;
  /** Whether it may change under the person's eyes, as photos are read. */
  isLive?(data: Data): boolean;
  /** Called when its data has arrived, before it is drawn. */
  onLoad?(studio: import("./studio.js").Studio, data: Data): void;
  /** For a key that was pressed outside any field. Gives what it does, if it does anything. */
  onKey?(studio: import("./studio.js").Studio, data: Data, event: KeyboardEvent): (() => unknown) | null | undefined | false;
}
