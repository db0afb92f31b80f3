// What the page asks of the library, and what it answers. Every value is a text, as on the command line.

export type Values = Record<string, string>;

export interface Control {
  name: string;
  column: string;
  title: string;
  symbol: string;
  help: string;
  /** Of the controls of one group, only one has a value. */
  group: string;
  kind: "number" | "count" | "name" | "switch" | "text" | "formula";
  names: string[];
  /** What a number may be instead. */
  words: string[];
  usual: string;
  hasDefault: boolean;
  range: [number, number] | null;
  isLog: boolean;
}

export interface Observable {
  name: string;
  title: string;
  symbol: string;
}

export interface Catalogue {
  controls: Control[];
  observables: Observable[];
  /** The losses that have names. */
  losses: { classifier: string[]; regression: string[] };
}

export interface GalleryEntry {
  id: string;
  title: string;
  text: string;
}

export interface Start {
  curves: Values[];
  x: string;
  range: [number, number] | null;
  isLog: [boolean, boolean];
  ys: string[];
}

export interface View {
  width: number;
  height: number;
  fontSize: number;
  columns: number;
  isXLog: boolean;
  isYLog: boolean;
}

/** An infinite number is a text. */
export type Amount = number | string;
export type Spot = [x: number, y: Amount, se: number | null, left: number, top: number | null];

export interface Panel {
  frame: [left: number, top: number, right: number, bottom: number];
  xSymbol: string;
  traces: { label: string; symbol: string; isCurve: boolean; spots: Spot[] }[];
}

export interface Calls {
  command: string;
  python: string;
}

export interface Picture {
  svg: string;
  panels: Panel[];
  warnings: string[];
  /** The names of those that apply, with those of the formulas' parameters. */
  controls: string[];
  observables: string[];
  calls: Calls;
  /** A regression has no classes. */
  data: { summary: string; rows: number; classes: number } | null;
}

export interface Stage {
  /** The result so far, as JSON. */
  markers: string;
  trials: number;
  warnings: string[];
  calls: Calls;
}

export interface Portrait {
  patterns: [along: number, across: number, label: number, isSupport: boolean][];
  roots: number[];
  normal: [number, number];
  offset: number;
  margin: number | null;
  epsG: number;
  epsT: number;
  stabilities: string;
}

export interface PictureRequest {
  values: Values;
  pins: Values[];
  markers: string | null;
  x: string;
  ys: string[];
  view: View;
}

/** For each kind of request: its fields, its answer, and what may come before that. */
export interface Protocol {
  catalogue: [object, Catalogue, never];
  start: [{ figure: string }, Start, never];
  picture: [PictureRequest, Picture, never];
  csv: [PictureRequest, { csv: string }, never];
  why: [{ values: Values; view: View }, Portrait, never];
  words: [{ values: Values }, { sentences: string[] }, never];
  listing: [{ values: Values }, { csv: string }, never];
  simulate: [{ values: Values }, Stage, Stage];
  check: [{ values: Values }, { verdicts: { verdict: string; note: string | null }[] }, { progress: number }];
  table: [{ command: string; values: Values }, { result: string }, never];
}

export interface Refusal {
  refusal: string;
  parameter?: string | null;
}

export interface OpenFile {
  name: string;
  bytes: Uint8Array;
}

export type ToWorker = { module: WebAssembly.Module } | { file: OpenFile } | { request: string };

export interface FromWorker {
  json: string;
  isFinal: boolean;
  /** The library has stopped for good, as when it runs out of memory. */
  isBroken?: boolean;
}
