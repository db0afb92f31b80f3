// One labelled control for each entry of the table of parameters.

import { html, rounded } from "./dom.ts";
import type { Control, Values } from "./protocol.ts";

const STEPS = 400;

/** Plain words for the names that a parameter takes. */
const WORDS: Record<string, string> = {
  smc: "soft margin",
  msp: "hard margin (MSP)",
  bayes: "Bayes optimum",
  hebb: "Hebb's rule",
  gibbs: "Gibbs learning",
  opt: "optimal",
  inf: "∞",
  "squared-hinge": "squared hinge",
  wedge: "reversed wedge",
  rbf: "RBF",
  arccos: "arc-cosine",
  ntk: "neural tangent",
  "0.5,0.5": "quadratic",
  mean: "fill in the mean",
  drop: "drop their rows",
  true: "yes",
  false: "no",
  "day-first": "day first",
  "month-first": "month first",
  huber: "Huber",
  eps_g: "error",
  balanced_error: "balanced error",
  log_loss: "log loss",
  brier: "Brier score",
  auc: "AUC",
  f1: "F1 score",
  mse: "mean squared error",
  mae: "mean absolute error",
  r2: "r²",
  rest: "each against the rest",
  pairs: "vote of pairs (in the simulation)",
  subset: "by each training set (in the simulation)",
};

export interface Widget {
  element: HTMLElement;
  show: (values: Values) => void;
}

/** An empty text takes the value away. */
export type Change = (name: string, text: string) => void;

function labelOf({ title, symbol }: Control, id: string): HTMLLabelElement {
  return html("label", { for: id }, title, ...(symbol ? [" ", html("var", {}, symbol)] : []));
}

/** A field that keeps what is being typed into it. */
function field(control: Control, id: string, change: Change) {
  const box = html("input", { id, type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  box.onchange = () => {
    change(control.name, box.value.trim());
  };
  let shown: string | undefined;
  const show = (text: string) => {
    if (text !== shown) box.value = shown = text;
  };
  return { box, show };
}

function slider(control: Control, id: string, change: Change): Widget {
  const [least, most] = control.range ?? [0, 1];
  const valueAt = (part: number) => (control.isLog ? least * (most / least) ** part : least + (most - least) * part);
  const partOf = (value: number) => (control.isLog ? Math.log(value / least) / Math.log(most / least) : (value - least) / (most - least));
  const steps = control.kind === "count" && !control.isLog ? most - least : STEPS;
  const range = html("input", { id: `${id}-slider`, type: "range", max: steps, "aria-label": `${control.title}, slider` });
  const typed = field(control, id, change);
  let [items, slid]: [string[], string] = [[], ""];
  // In a list, the slider moves the first number.
  const place = () => Math.max(0, items.findIndex((item) => Number.isFinite(Number(item))));
  range.oninput = () => {
    const value = valueAt(range.valueAsNumber / steps);
    slid = items.with(place(), control.kind === "count" ? String(Math.round(value)) : rounded(value, 3)).join(",");
    change(control.name, slid);
  };
  const words = control.words.map((word) => {
    const choice = html("button", { type: "button", class: "word", "aria-label": `${control.title}: ${WORDS[word] ?? word}` }, WORDS[word] ?? word);
    choice.onclick = () => {
      change(control.name, word);
    };
    return [word, choice] as const;
  });
  const element = html("div", {}, labelOf(control, id), typed.box, html("div", { class: "track" }, range, ...words.map((word) => word[1])));
  const show = (values: Values) => {
    const text = values[control.name] ?? control.usual;
    items = text.split(",");
    typed.show(text);
    range.setAttribute("aria-valuetext", text);
    const value = Number(items[place()]?.replace("inf", "Infinity"));
    if (text !== slid && !Number.isNaN(value)) range.value = String(steps * Math.min(1, Math.max(0, partOf(value))));
    for (const [word, choice] of words) choice.setAttribute("aria-pressed", String(items.includes(word)));
  };
  return { element, show };
}

/** For a text or a formula, the names are only suggestions, and another may be typed. */
function menu(control: Control, id: string, change: Change): Widget {
  const names = control.usual ? control.names : ["", ...control.names];
  const isOpen = control.kind === "text" || control.kind === "formula";
  const other = html("option", { value: "other" }, control.kind === "formula" ? "a formula…" : isOpen ? "other…" : "several");
  const unset = control.name === "missing" ? "refuse them" : "guess";
  const select = html("select", { id }, ...names.map((name) => html("option", { value: name }, WORDS[name] ?? (name || unset))), other);
  const typed = field(control, `${id}-text`, change);
  typed.box.setAttribute("aria-label", `${control.title}, typed`);
  typed.box.classList.toggle("formula", control.kind === "formula");
  select.onchange = () => {
    typed.box.hidden = select.value !== "other";
    if (typed.box.hidden) change(control.name, select.value);
    else typed.box.select();
  };
  let shown: string | undefined;
  const show = (values: Values) => {
    const text = values[control.name] ?? control.usual;
    if (text === shown) return;
    typed.show((shown = text));
    typed.box.hidden = names.includes(text);
    other.hidden = typed.box.hidden && !isOpen;
    select.value = typed.box.hidden ? text : "other";
  };
  return { element: html("div", { class: "wide" }, labelOf(control, id), select, typed.box), show };
}

function plain(control: Control, id: string, change: Change): Widget {
  const typed = field(control, id, change);
  const show = (values: Values) => {
    typed.show(values[control.name] ?? control.usual);
  };
  return { element: html("div", { class: control.kind === "text" ? "wide" : "" }, labelOf(control, id), typed.box), show };
}

function checkbox(control: Control, id: string, change: Change): Widget {
  const box = html("input", { id, type: "checkbox" });
  box.onchange = () => {
    change(control.name, String(box.checked));
  };
  const show = (values: Values) => {
    // A data set has a bias unless it is taken away.
    box.checked = (values[control.name] ?? String("dataset" in values)) === "true";
  };
  return { element: html("div", { class: "switch" }, box, labelOf(control, id)), show };
}

export function widgetOf(control: Control, change: Change, id = control.name): Widget {
  const make = control.kind === "switch" ? checkbox : control.range ? slider : control.names.length > 0 ? menu : plain;
  const widget = make(control, id, change);
  widget.element.classList.add("control");
  widget.element.title = control.help;
  return widget;
}

/** Picks which member of a group has a value. */
export function groupWidget(id: string, [title, none]: [string, string], members: Control[], change: Change): Widget {
  const options = members.map(({ name, title }) => html("option", { value: name }, title.replace(/(, this.*| per .*)/, "")));
  const select = html("select", { id }, html("option", { value: "" }, none), ...options);
  select.onchange = () => {
    const chosen = members.find(({ name }) => name === select.value);
    for (const member of chosen ? [chosen] : members) change(member.name, chosen?.usual ?? "");
  };
  const show = (values: Values) => {
    select.value = members.find(({ name }) => name in values)?.name ?? "";
  };
  return { element: html("div", { class: "control wide" }, html("label", { for: id }, title), select), show };
}
