import type { Position } from "./geometry.js";

/** One survey, as barkid.inventory.stand.tables gives it. */
export interface Stand {
  /** Empty where there is only one. */
  survey: string;
  summary: string[];
  /** It holds for each of the tables. */
  whose_names: string;
  cautions: string[];
  tables: Table[];
  histogram: Bar[];
  trees: MapTree[];
  /** Commonest first. Every species of `trees` and `histogram` is here. */
  legend: { species: string; colour: string }[];
}

export interface Table {
  name: string;
  title: string;
  columns: Column[];
  rows: Row[];
  total: Row;
  notes: string[];
}

export interface Column {
  key: string;
  title: string;
  /** Null for text. */
  decimals: number | null;
  /** Only for the workbook. */
  is_detail: boolean;
}

/** By the columns' keys. Null is not known. A value's standard error has its key and `_se`. */
export type Row = Record<string, string | number | null>;

export interface Bar {
  label: string;
  from_cm: number;
  /** Null for the last class, which has no upper edge. */
  below_cm: number | null;
  /** By species. */
  stems: Record<string, number>;
}

export interface MapTree {
  name: string;
  species: string;
  position: Position | null;
}
