// Holds the state, and keeps the picture and the controls in step with it.

import { Chart, viewIn } from "./chart.ts";
import { box, button, byId, html, sentence } from "./dom.ts";
import { Experiment } from "./experiment.ts";
import { Findings } from "./findings.ts";
import { Form } from "./form.ts";
import { Lane, type Shared } from "./lane.ts";
import type { Catalogue, GalleryEntry, Picture, PictureRequest, Values } from "./protocol.ts";
import { MAX_PINS, SAMPLING, type State, alongAxis, atMarkers, completed, controlOf, firstState, following, sizeOf, textOf, usualYs, withSliders, without } from "./state.ts";
import { Why } from "./why.ts";

/** In milliseconds: how long the controls must rest before the link and the one classifier follow. */
const REST = 200;

const DATA_STORY =
  "The error on fresh rows (thick) of a student that is trained on M rows of this data set, as theory predicts it. " +
  "Press Simulate to train on random subsets, and test the prediction.";

/** How a sample is read, where that is not plain. */
const SAMPLES: Record<string, Values> = {
  "sample:digits": { positive: "8", negative: "3" },
  "sample:mpg": { task: "regression", label: "mpg", missing: "drop" },
};

export class Explorer {
  state = firstState();
  /** The last good picture, and what asked for it. */
  shown?: [Picture, PictureRequest];
  private readonly chart = new Chart();
  private readonly form: Form;
  private readonly experiment: Experiment;
  private readonly why: Why;
  private readonly findings: Findings;
  private isRefused = false;
  /** Counts the files that were opened, since two may have one name. */
  private files = 0;
  private resting?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly shared: Shared,
    private readonly lane: Lane,
    readonly catalogue: Catalogue,
    private readonly gallery: GalleryEntry[],
  ) {
    const change = (name: string, text: string) => {
      this.change(name, text);
    };
    this.form = new Form(catalogue, change, (view) => {
      this.update({ ...view, ...(view.x && { figure: "" }) });
    });
    this.why = new Why(shared, catalogue, change);
    this.findings = new Findings(shared);
    this.experiment = new Experiment(shared, () => void this.draw());
    button("simulate").onclick = () => {
      if (this.experiment.isRunning) this.experiment.stop();
      else void this.experiment.start(this.key(), this.simulated());
    };
    button("pin").onclick = () => {
      this.update({ pins: [...this.state.pins, this.modelOf(this.state.values)].slice(-MAX_PINS) });
    };
    button("unpin").onclick = () => {
      this.update({ pins: [] });
    };
    byId("why", HTMLDetailsElement).ontoggle = () => {
      this.follow();
    };
  }

  update(changes: Partial<State>): void {
    this.state = { ...this.state, ...changes };
    this.form.show(this.state, this.shown?.[0], this.isRefused);
    button("unpin").hidden = this.state.pins.length === 0;
    button("unpin").textContent = `Clear ${this.state.pins.length === 1 ? "the pinned curve" : `${this.state.pins.length} pinned curves`}`;
    const entry = this.gallery.find(({ id }) => id === this.state.figure);
    byId("figure", HTMLSelectElement).value = this.state.figure;
    if (entry) box("story").textContent = entry.text;
    box("story").classList.toggle("past", !entry && box("story").textContent !== DATA_STORY);
    void this.draw();
    clearTimeout(this.resting);
    this.resting = setTimeout(() => {
      this.resting = undefined;
      this.follow();
      this.showFindings();
    }, REST);
  }

  /** A data set takes the place of the model. Without a name, the model comes back. */
  useData(dataset: string, bytes?: Uint8Array): void {
    if (bytes) [this.shared.file, this.files] = [{ name: dataset, bytes }, this.files + 1];
    this.isRangeOpen = dataset !== "";
    box("story").textContent = DATA_STORY;
    const values = { dataset, C: "10", trials: "50", ...SAMPLES[dataset] };
    this.update(dataset ? { values, pins: [], x: "M", range: [2, 3], isXLog: true, isYLog: false, ys: usualYs(values), figure: "" } : firstState());
  }

  /** Whether the x axis still waits to learn how many rows the data set has. */
  private isRangeOpen = false;

  private change(name: string, text: string): void {
    const { group = name } = controlOf(name, this.catalogue) ?? {};
    const rivals = this.catalogue.controls.filter((own) => own.group === group && (text !== "" || own.name === name));
    const kept = without(this.state.values, [name, ...rivals.map((own) => own.name)]);
    const values = withSliders(text ? { ...kept, [name]: text } : kept);
    const changesTask = "target" in values !== "target" in this.state.values;
    const losesAxis = changesTask ? this.state.x !== "alpha" : this.state.x !== name && rivals.some((own) => own.name === this.state.x);
    const { range, isXLog } = firstState();
    this.isRangeOpen ||= ["task", "label", "positive", "negative", "missing", "header", "separator", "sheet"].includes(name);
    this.update({ ...following(this.state, values), ...(!SAMPLING.includes(name) && name !== this.state.x && { figure: "" }), ...(losesAxis && { x: sizeOf(values), range, isXLog }) });
  }

  /** N belongs to a simulation, and only a kernel's theory has a use for it. */
  private modelOf(values: Values): Values {
    return without(values, ["goal", ...(values.kernel ? ["trials", "seed"] : SAMPLING)]);
  }

  private simulated(): Values {
    const sampling = { trials: "50", ...without(this.state.values, ["goal"]) };
    return atMarkers(this.state, completed(sampling, this.catalogue), this.shown?.[0].data?.rows);
  }

  /** Names the simulation that belongs under the curve. */
  private key(): string {
    return JSON.stringify([this.files, this.simulated()]);
  }

  private request(): PictureRequest {
    const { state, catalogue } = this;
    const curve = (values: Values) => alongAxis(state, completed(this.modelOf(values), catalogue));
    const panels = Math.max(1, new Set(state.ys.map((name) => ({ eps_t: "eps_g", train_mse: "mse" })[name] ?? name)).size);
    const isNarrow = window.innerWidth < 860;
    const height = Math.min(isNarrow ? 0.46 * window.innerHeight : window.innerHeight - 250, 0.95 * box("chart").clientWidth);
    return {
      values: curve(state.values),
      pins: state.pins.map(curve).filter((pin) => JSON.stringify(pin) !== JSON.stringify(curve(state.values))),
      markers: this.experiment.stageOf(this.key())?.markers ?? null,
      x: controlOf(state.x, catalogue)?.column ?? state.x,
      ys: state.ys,
      view: { ...viewIn(box("chart"), panels, height), isXLog: state.isXLog, isYLog: state.isYLog },
    };
  }

  async draw(): Promise<void> {
    const request = this.request();
    const isProbing = this.isRangeOpen && this.state.x === "M";
    box("chart").setAttribute("aria-busy", "true");
    const picture = await this.lane.ask("picture", isProbing ? { ...request, values: { ...request.values, M: "2" } } : request);
    if (!picture) return;
    box("chart").setAttribute("aria-busy", String(this.lane.isBusy));
    this.isRefused = button("simulate").disabled = button("pin").disabled = "refusal" in picture;
    box("refusal").textContent = "refusal" in picture ? `${sentence(picture.refusal)}${this.shown ? " The last good picture stays." : ""}` : "";
    if (!("refusal" in picture)) {
      if (isProbing && picture.data) {
        this.isRangeOpen = false;
        this.update({ range: [Math.min(10, Math.max(2, Math.floor(picture.data.rows / 4))), Math.max(3, Math.floor(0.95 * picture.data.rows))] });
        return;
      }
      this.show(picture, request);
    }
    if (this.resting === undefined) this.showFindings();
    this.form.show(this.state, this.shown?.[0], this.isRefused);
  }

  private show(picture: Picture, request: PictureRequest): void {
    this.shown = [picture, request];
    this.chart.show(picture);
    box("stage").classList.toggle("tall", request.view.height > 0.55 * window.innerHeight);
    const stage = request.markers ? this.experiment.stageOf(this.key()) : undefined;
    const warnings = new Set([...picture.warnings, ...(stage?.warnings ?? [])]);
    box("warnings").replaceChildren(...[...warnings].slice(0, 4).map((text) => html("li", {}, sentence(text))));
    box("data-summary").textContent = picture.data?.summary ?? "";
    const calls = stage ? [picture.calls, stage.calls] : [picture.calls];
    box("command").textContent = calls.map(({ command }) => command).join("\n");
    box("python").textContent = ["import softmargin as smc", ...calls.map(({ python }) => python)].join("\n");
  }

  private showFindings(): void {
    const { values } = this.state;
    const isCurrent = !this.isRefused && !this.lane.isBusy && values.dataset !== undefined;
    void this.findings.show(completed(without(values, SAMPLING), this.catalogue), isCurrent ? this.shown?.[0].data : undefined, this.files);
  }

  /** What is too slow or too jumpy to follow a slider. */
  private follow(): void {
    const [text, { dataset = "" }] = [textOf(this.state), this.state.values];
    history.replaceState(null, "", `#${text}`);
    byId("state-text", HTMLTextAreaElement).value = text;
    const source = byId("source", HTMLSelectElement);
    source.value = dataset === "" || dataset.startsWith("sample:") ? dataset : "file";
    // Stabilities are those of a classifier that is trained on a model's inputs as they are.
    const { values, x } = this.state;
    box("why").hidden = dataset !== "" || "target" in values || x === "attack" || Number(values.attack ?? 0) !== 0;
    if (!box("why").hidden && byId("why", HTMLDetailsElement).open) void this.why.show(this.state, completed(this.state.values, this.catalogue));
    else this.why.stop();
  }
}
