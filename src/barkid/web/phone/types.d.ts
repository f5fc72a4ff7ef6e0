type Status = "identified" | "uncertain" | "unfamiliar" | "error";
type Limits = Record<string, number>;

interface Thresholds {
  gates: Record<string, number>;
  photo: number | null;
  tree: number | null;
}

/** barkid.model.description.Description. */
interface Model {
  name: string;
  id: string;
  input: { shape: number[] };
  labels: { label: string; common_names: Record<string, string> }[];
  species: string[];
  species_of_label: number[];
  language: string;
  thresholds: Thresholds;
  credit: string;
  limits: string;
}

interface Setup {
  engine: "browser" | "server";
  species: string[];
  model: Model | null;
  limits: Limits;
}

interface Settings {
  collectOnly: boolean;
  gps: boolean;
  species: string;
  language: string;
  withoutInstalling: boolean;
  /** The highest number of a tree that is no longer here, so that numbers go on from it. */
  lastRemoved: number;
}

/** What every screen is given. `left` aborts when the person goes to another. */
interface Context {
  setup: Setup;
  settings: Settings;
  /** Null while only collecting. */
  model: Model | null;
  left: AbortSignal;
}

interface Vote {
  status: Status;
  probabilities: ArrayLike<number>;
}

/** What was made of one photo. It can always be made again. */
interface Look {
  status?: Status;
  probabilities?: number[];
  warnings: string[];
  error?: string;
  thumbnail?: string;
  evidence?: number[];
  model?: string;
  attempts?: number;
}

interface PhotoEntry {
  id: string;
  ending: string;
  size: number;
}

interface Fix {
  latitude: number;
  longitude: number;
  accuracy: number;
}

/** A stored record. A change to its meaning needs a migration in store.js. */
interface Tree {
  id: string;
  number: number;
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
  diameter: string;
  notes: string;
  date: string;
  position: Fix | null;
  answer: { status: Status; species: string; model: string } | null;
}

interface Picture {
  width: number;
  height: number;
  /** RGB, row after row. */
  data: Uint8Array;
}
