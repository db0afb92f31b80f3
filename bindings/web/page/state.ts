// All that the user has chosen, and its form as a link.

import type { Catalogue, Control, Start, Values } from "./protocol.ts";

export const MAX_PINS = 8;
const MAX_LINK = 8000;
const CURVE_POINTS = 200;
/** Along a parameter of the model each point starts cold, and on a data set it is slow. */
const [SWEEP_POINTS, DATA_POINTS] = [81, 20];
const MARKERS = 6;
/** The largest α that gets a marker, unless the whole axis lies above it. */
const SIMULATED_ALPHA = 12;
/** These say how to simulate. The rest of the values describe the model. */
export const SAMPLING = ["N", "trials", "seed"];

/** A formula's parameter `a` is the value `set.a`. */
const ASSIGNED = /^set\.(\w{1,40})$/;

/** The control with this name. That of a formula's parameter is made here. */
export function controlOf(name: string, { controls }: Catalogue): Control | undefined {
  const [, symbol] = ASSIGNED.exec(name) ?? [];
  if (!symbol) return controls.find((own) => own.name === name);
  const texts = { name, column: symbol, title: "parameter", symbol, help: `The value of ${symbol} in the formulas.`, group: name };
  return { ...texts, kind: "number", names: [], words: [], usual: "1", hasDefault: false, range: [0.1, 10], isLog: true };
}

export const isAssigned = (name: string): boolean => ASSIGNED.test(name);

export interface State {
  values: Values;
  pins: Values[];
  x: string;
  range: [number, number];
  isXLog: boolean;
  isYLog: boolean;
  ys: string[];
  /** The figure of the gallery that this started from, until it is changed. */
  figure: string;
}

export function firstState(): State {
  const values = { rule: "linear", C: "1", N: "100", trials: "50" };
  const pins = [{ rule: "linear", learner: "bayes" }];
  return { values, pins, x: "alpha", range: [0.05, 10], isXLog: false, isYLog: false, ys: ["eps_g", "eps_t"], figure: "first" };
}

/** A named rule's width gets a slider of its own, and so does the RBF kernel's G. */
export function withSliders(values: Values): Values {
  const [, rule, delta] = /^(shifted|sandwich|wedge):([^,]+)$/.exec(values.rule ?? "") ?? [];
  const [, gamma] = /^rbf:([^,]+)$/.exec(values.kernel ?? "") ?? [];
  return { ...values, ...(rule && delta && { rule, delta }), ...(gamma && { kernel: "rbf", "rbf-gamma": gamma }) };
}

export function stateOf(figure: string, { curves, x, range, isLog, ys }: Start): State {
  const [first = {}, ...others] = curves.map(withSliders);
  const [from, to] = range ?? [0.1, 100];
  const values = { trials: "50", ...first };
  const pins = others.slice(0, MAX_PINS);
  return { values, pins, x, range: [from > 0 ? from : to / CURVE_POINTS, to], isXLog: isLog[0], isYLog: isLog[1], ys, figure };
}

export const isRegression = (values: Values): boolean => "target" in values || values.task === "regression";

/** What a curve shows unless it is told. */
export function usualYs(values: Values): string[] {
  return !isRegression(values) ? firstState().ys : values.dataset ? ["mse", "train_mse"] : ["excess"];
}

/** What must change with the task or with what is measured, so that the picture shows it. */
export function following(state: State, values: Values): Partial<State> {
  if (isRegression(values) !== isRegression(state.values)) {
    return { values: without(values, ["loss", "k", "measure", "goal"]), pins: [], ys: usualYs(values) };
  }
  const asked = (own: Values) => [...("attack" in own || "test-attack" in own ? ["eps_adv"] : []), ...(own.measure?.split(",") ?? [])];
  const added = asked(values).filter((name) => !asked(state.values).includes(name));
  return { values, ys: [...new Set([...state.ys, ...added])] };
}

export function without(values: Values, names: string[]): Values {
  return Object.fromEntries(Object.entries(values).filter(([name]) => !names.includes(name)));
}

/** The size of a data set's training set is M, and that of a model's is α. */
export const sizeOf = (values: Values): string => (values.dataset ? "M" : "alpha");

/** The values with a start for each number that a choice calls for, and only the one size. */
export function completed(values: Values, { controls }: Catalogue): Values {
  const starts = controls.filter(({ name }) => ["delta", "rbf-gamma", "outlier-noise", "alpha", "M"].includes(name));
  const all = { ...Object.fromEntries(starts.map(({ name, usual }) => [name, usual])), ...values };
  return without(all, [values.dataset ? "alpha" : "M"]);
}

function grid({ range: [from, to], isXLog }: State, count: number, last = to): string {
  return `${isXLog ? "log:" : ""}${from}:${last}:${count}`;
}

/** The parameters of one curve along the x axis. */
export function alongAxis(state: State, values: Values): Values {
  const count = values.dataset ? DATA_POINTS : state.x === "alpha" ? CURVE_POINTS : SWEEP_POINTS;
  return { ...values, [state.x]: grid(state, count) };
}

/** Those of its markers. A data set of so many `rows` keeps some for the test. */
export function atMarkers(state: State, values: Values, rows = Infinity): Values {
  const [from, to] = state.range;
  const most = state.x === "alpha" ? Math.max(SIMULATED_ALPHA, 2 * from) : state.x === "M" ? 0.8 * rows : to;
  const last = Math.min(to, most);
  const at = (part: number) => (state.isXLog ? from * (last / from) ** part : from + (last - from) * part);
  const places = Array.from({ length: MARKERS }, (_, i) => Number(at((i + 0.7) / MARKERS).toPrecision(2)));
  return { ...values, [state.x]: [...new Set(places)].join(",") };
}

export function rangeOf({ range }: Control): [number, number] {
  return range ?? [0, 1];
}

/** Commas and colons stay as they are, so that the text can be read. */
function encoded(entries: [string, string][]): string {
  return new URLSearchParams(entries).toString().replace(/%2C/g, ",").replace(/%3A/g, ":");
}

export function textOf({ values, pins, x, range, isXLog, isYLog, ys }: State): string {
  const log = [isXLog && "x", isYLog && "y"].filter(Boolean).join(",");
  const view: [string, string][] = [["x", x], ["range", range.join(":")], ["y", ys.join(",")], ["log", log]];
  const pinned = pins.map((pin): [string, string] => ["pin", encoded(Object.entries(pin))]);
  return encoded([...Object.entries(values), ...view, ...pinned]);
}

/** The state in a link, or in the part of one after its #. Throws if there is none. Unknown names are dropped. */
export function parsed(link: string, catalogue: Catalogue): State {
  if (link.length > MAX_LINK) throw new Error("this link is too long to be one of this page's");
  const fields = new URLSearchParams(link.slice(link.indexOf("#") + 1).trim());
  const isKnown = ([name]: [string, string]) => name === "dataset" || controlOf(name, catalogue) !== undefined;
  const valuesOf = (own: URLSearchParams) => withSliders(Object.fromEntries([...own].filter(isKnown)));
  const [values, pins] = [valuesOf(fields), fields.getAll("pin").slice(0, MAX_PINS).map((pin) => valuesOf(new URLSearchParams(pin)))];
  if (Object.keys(values).length === 0 && !fields.has("x")) throw new Error("this text holds no settings of this page");
  const axis = controlOf(fields.get("x") ?? sizeOf(values), catalogue);
  if (!axis?.range) throw new Error("this link's x axis is no parameter of a model");
  const [from = NaN, to = NaN] = fields.get("range")?.split(":").map(Number) ?? [];
  const ys = (fields.get("y") ?? "eps_g").split(",").filter((name) => catalogue.observables.some((own) => own.name === name));
  const log = fields.get("log") ?? (axis.isLog ? "x" : "");
  const range: [number, number] = from < to && Number.isFinite(to - from) ? [from, to] : rangeOf(axis);
  return { values, pins, x: axis.name, range, isXLog: log.includes("x"), isYLog: log.includes("y"), ys: [...new Set(ys)], figure: "" };
}
