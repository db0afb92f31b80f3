// Arranges the controls, and shows those that apply.

import { type Change, type Widget, groupWidget, widgetOf } from "./controls.ts";
import { box, byId, html, input, withSubscripts } from "./dom.ts";
import type { Catalogue, Control, Picture } from "./protocol.ts";
import { SAMPLING, type State, controlOf, isAssigned, isRegression, rangeOf } from "./state.ts";

/** The controls that overrule a guess about a file. They are folded away until they are needed. */
const READING = ["header", "separator", "sheet", "decimal", "dates", "categorical", "numeric"];
/** Those that follow the choice of the labels, and that of the inputs. */
const LABELS = ["target", "target-noise", "outliers", "outlier-noise", "outlier-gain", "probit", "logit", "mixture", "balance", "probability"];
const INPUTS = ["block", "kernel", "teacher", "scale", "rbf-gamma", "features", "activation"];
/** Where a control goes, in this order. Any other goes with the data. */
const SECTIONS: Record<string, string[]> = {
  "reading-controls": READING,
  "student-controls": ["learner", "C", "loss", "k", "huber", "tube", "quantile", "bias", "weight", "l1", "multiclass", "approximation"],
  "attack-controls": ["attack", "test-attack", "attack-norm", "measure", "goal"],
  "sampling-controls": SAMPLING,
};
/** The groups of which a model has one member or none, with the words for that choice and for none. */
const GROUPS: Record<string, [string, string]> = { channel: ["labels", "sharp teacher"], inputs: ["inputs", "isotropic Gaussian"] };

const axisOption = ({ name, title, symbol }: Control) => html("option", { value: name }, `${title} ${symbol}`);

export class Form {
  private readonly widgets = new Map<string, Widget>();
  private readonly groups = new Map<string, Widget>();
  private readonly observables = new Map<string, HTMLInputElement>();
  private readonly axis = byId("x", HTMLSelectElement);

  constructor(
    private readonly catalogue: Catalogue,
    private readonly change: Change,
    changeView: (view: Partial<State>) => void,
  ) {
    const { controls, observables } = catalogue;
    const placed = Object.values(SECTIONS).flat();
    const rest = controls.filter(({ name }) => !placed.includes(name));
    const rank = (name: string) => (["alpha", "M"].includes(name) ? 0 : LABELS.includes(name) ? 1 : INPUTS.includes(name) ? 3 : 2);
    const sections = { ...SECTIONS, "data-controls": rest.map(({ name }) => name).sort((a, b) => rank(a) - rank(b)) };
    for (const [section, names] of Object.entries(sections)) {
      for (const control of names.flatMap((name) => controls.filter((own) => own.name === name))) {
        const words = GROUPS[control.group];
        if (words && !this.groups.has(control.group)) {
          const widget = groupWidget(control.group, words, controls.filter((own) => own.group === control.group), change);
          this.groups.set(control.group, widget);
          box(section).append(widget.element);
        }
        const widget = widgetOf(control, change);
        this.widgets.set(control.name, widget);
        box(section).append(widget.element);
      }
    }
    for (const { name, title, symbol } of observables) {
      const tick = html("input", { type: "checkbox", id: `y-${name}` });
      tick.onchange = () => {
        changeView({ ys: [...this.observables].filter(([, own]) => own.checked).map(([own]) => own) });
      };
      this.observables.set(name, tick);
      const shown = title.includes(symbol) && symbol.length > 1 ? [] : [" ", html("var", {}, ...withSubscripts(symbol))];
      box("observables").append(html("div", { class: "control switch" }, tick, html("label", { for: tick.id }, title, ...shown)));
    }
    const axes = controls.filter(({ name, range }) => range && !SAMPLING.includes(name) && name !== "scale");
    this.axis.append(...axes.map(axisOption));
    this.axis.onchange = () => {
      const control = controlOf(this.axis.value, catalogue);
      if (control) changeView({ x: control.name, range: rangeOf(control), isXLog: control.isLog });
    };
    input("from").onchange = input("to").onchange = () => {
      changeView({ range: [Number(input("from").value), Number(input("to").value)] });
    };
    input("x-log").onchange = input("y-log").onchange = () => {
      changeView({ isXLog: input("x-log").checked, isYLog: input("y-log").checked });
    };
  }

  /** Makes a slider and an axis for each of these that is a formula's parameter, and has none yet. */
  private addParameters(names: string[]): void {
    for (const name of names.filter(isAssigned)) {
      const control = controlOf(name, this.catalogue);
      if (!control || this.widgets.has(name)) continue;
      const widget = widgetOf(control, this.change, name.replace(".", "-"));
      this.widgets.set(name, widget);
      box("parameter-controls").append(widget.element);
      this.axis.append(axisOption(control));
    }
  }

  /** `picture` is the last good one, which says what applies. After a refusal, what has a value shows too. */
  show(state: State, picture: Picture | undefined, isRefused: boolean): void {
    const { values } = state;
    this.addParameters([...Object.keys(values), state.x, ...(picture?.controls ?? [])]);
    const applies = (name: string) => {
      const control = this.catalogue.controls.find((own) => own.name === name);
      if (control && control.group in GROUPS) return name in values;
      if (name === "rule" && "probability" in values) return (values.rule ?? "linear") !== "linear";
      if (name === "alpha" || name === "M") return (name === "M") === "dataset" in values;
      if (SAMPLING.includes(name)) return name !== "N" || !values.dataset;
      if (["positive", "negative"].includes(name) && isRegression(values)) return false;
      const isForData = ["task", "label", "ignore", "missing", "positive", "negative", ...READING].includes(name) && "dataset" in values;
      return isForData || (isRefused && name in values) || (picture?.controls.includes(name) ?? false);
    };
    for (const [name, widget] of this.widgets) {
      widget.element.hidden = !applies(name) || name === state.x;
      widget.show(isRegression(values) ? { loss: "square", measure: "mse", ...values } : values);
    }
    box("reading").hidden = !("dataset" in values);
    box("attacks").hidden = !applies("attack") && !applies("measure");
    const measures = isRegression(values) ? ["mse", "mae", "r2"] : ["eps_g", "balanced_error", "log_loss", "brier", ...(values.dataset ? ["auc", "f1"] : [])];
    for (const option of byId("measure", HTMLSelectElement).options) option.hidden = option.disabled = option.value !== "other" && !measures.includes(option.value);
    const { classifier, regression } = this.catalogue.losses;
    for (const option of byId("loss", HTMLSelectElement).options) {
      option.hidden = option.disabled = option.value !== "other" && !(isRegression(values) ? regression : classifier).includes(option.value);
    }
    for (const [group, widget] of this.groups) {
      widget.element.hidden = group === "channel" && "dataset" in values;
      for (const option of widget.element.querySelectorAll("option")) option.disabled = "dataset" in values && !["", "kernel"].includes(option.value);
      widget.show(values);
    }
    for (const [name, tick] of this.observables) {
      tick.checked = state.ys.includes(name);
      if (tick.parentElement) tick.parentElement.hidden = !picture?.observables.includes(name);
    }
    for (const option of this.axis.options) option.hidden = option.disabled = option.value !== state.x && !applies(option.value);
    this.axis.value = state.x;
    [input("from").value, input("to").value] = [String(state.range[0]), String(state.range[1])];
    [input("x-log").checked, input("y-log").checked] = [state.isXLog, state.isYLog];
  }
}
