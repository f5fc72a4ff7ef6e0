type Status = "identified" | "uncertain" | "unfamiliar" | "error";
type Limits = Record<string, number>;

interface Thresholds {
  gates: Record<string, number>;
  photo: number | null;
  tree: number | null;
  photo_angle: number | null;
  tree_angle: number | null;
}

/** barkid.deployment.app_model describes it. An empty model has no labels. */
interface Model {
  name: string;
  id: string;
  /** Models that share it give the same features, so what was learned under one holds under the other. */
  backbone_id: string;
  input: { shape: number[] };
  labels: { label: string; common_names: Record<string, string>; synonyms?: string[] }[];
  species: string[];
  species_of_label: number[];
  language: string;
  thresholds: Thresholds;
  finds_bark: boolean;
  /** Missing means true. */
  needs_colour?: boolean;
  credit: string;
  limits: string;
}

/** setup.json, from barkid.deployment.app_files. */
interface Setup {
  engine: "browser" | "server";
  species: string[];
  model: Model | null;
  /** By file, so that no other graph can answer under this model's name. */
  graph_checksums: Record<string, string>;
  limits: Limits;
  /** Added by the app: `model` is then this one's. */
  opened?: OpenedModel;
}

/** A model that came as a file. */
interface OpenedModel {
  fileName: string;
  model: Model;
  species: string[];
  graphs: Record<string, Blob>;
}

type WorkerRequest = { setup: Setup; model: Model | null } & (
  | { job: "load" | "try" }
  | { job: "look"; photo: Blob }
  | { job: "classify"; embedding: Embedding }
  | { job: "whiten"; features: Float32Array; rows: number }
);

interface Settings {
  collectOnly: boolean;
  gps: boolean;
  /** One name on each line. */
  species: string;
  /** Of common names. */
  language: string;
  /** Of the app's own words. Until it is chosen, the phone's. */
  appLanguage: string;
  withoutInstalling: boolean;
  /** The highest number of a tree that is no longer here, so that numbers go on from it. */
  lastRemoved: number;
  /** The next tree's. Until it is set, the newest tree's plot carries over. */
  plot?: string;
}

/** The head's inputs, by name. */
type Embedding = Record<string, number[]>;

/** The head's outputs. */
interface Scores {
  probabilities: number[];
  familiarity: number[];
}

interface Vote {
  status: Status;
  /** By label. */
  probabilities: number[];
}

/** A tree's answer, from all its photos. */
interface Verdict {
  status: Status;
  /** By species. */
  probabilities: number[];
  best: string;
  disagreement: boolean;
  hasBark: boolean;
  photosRead: number;
}

/** What was made of one photo. It can always be made again. */
interface Look {
  status?: Status;
  probabilities?: number[];
  warnings: string[];
  error?: string;
  thumbnail?: string;
  /** The part that was read, which `warnings`, `embedding` and `evidence` are of. Null for no bark. */
  bark?: number[] | null;
  embedding?: Embedding;
  evidence?: number[];
  /** The id of the model that looked, if one did. */
  model?: string;
  /** How often this photo was tried while the model was working. */
  tries?: number;
}

interface PhotoEntry {
  id: string;
  ending: string;
  size: number;
  /** The name of the file that it came from. */
  name?: string;
}

interface Fix {
  latitude: number;
  longitude: number;
  accuracy: number;
}

interface TreeAnswer {
  status: Status;
  /** Empty unless the tree is identified. */
  species: string;
  /** The model's name, which two models may share. */
  model: string;
  modelId?: string;
}

/** A stored record. Phones hold records without the optional fields, here and above. */
interface Tree {
  id: string;
  number: number;
  /** Never changes: with the id, it is how barkid knows the tree in different exports. */
  createdAt: string;
  /** Grows with each change by a person; exports merge by it. */
  revision: number;
  exportedRevision: number;
  /** Whether any export may hold it, so that deleting it must be exported too. */
  wasPacked: boolean;
  deleted: boolean;
  photos: PhotoEntry[];
  confirmed: string;
  /** Text in the species box. It may be half a word, so it is no name until it is confirmed. */
  typed: string;
  tag: string;
  plot: string;
  /** As typed, so it may be no number. */
  diameter: string;
  notes: string;
  date: string;
  position: Fix | null;
  answer: TreeAnswer | null;
}

/** A named tree that the app has learned from. Its features and its picture are stored beside it. */
interface Example {
  /** The tree's, as is the number. */
  id: string;
  number: number;
  species: string;
  /** The ids of its photos, joined. */
  photos: string;
  /** The backbone_id of the model that gave the features. */
  backbone: string;
}

/** Something to be saved. */
interface Change {
  /** A later change with the same key takes the place of one that is not saved yet. */
  key: string;
  /** The trees that it touches. */
  ids: string[];
  write: () => Promise<unknown>;
  /** What the screen shows of those trees, and of the settings, until it is written. */
  preview?: (tree: Tree) => void;
  settings?: Partial<Settings>;
  /** A photo that is nowhere else, to be offered as a file if the write fails. */
  file?: File;
  /** It can be worked out again, so a failure is not worth an alarm. */
  isDerived?: boolean;
  failure?: string;
}

interface Picture {
  width: number;
  height: number;
  /** RGB, row after row. */
  data: Uint8Array;
}
