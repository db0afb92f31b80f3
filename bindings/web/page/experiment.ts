// Runs a simulation and its check side by side, and says how they stand.

import { box, button, byId, sentence } from "./dom.ts";
import { Lane, type Shared } from "./lane.ts";
import type { Stage, Values } from "./protocol.ts";

function summary(verdicts: { verdict: string; note: string | null }[]): [kind: string, text: string] {
  const count = (verdict: string) => verdicts.filter((own) => own.verdict === verdict).length;
  const [agreeing, open, disagreeing] = [count("agree"), count("inconclusive"), count("disagree")];
  const note = verdicts.find((own) => own.note)?.note ?? "";
  const rest = open > 0 ? ` ${open} cannot be judged: ${note}.` : "";
  if (disagreeing > 0) return ["disagree", `Theory and simulation disagree in ${disagreeing} of ${verdicts.length} comparisons.${rest}`];
  if (agreeing === 0) return ["inconclusive", `No verdict: ${note}.`];
  return ["agree", `Theory and simulation agree in ${open > 0 ? `${agreeing} of` : "all"} ${verdicts.length} comparisons.${rest}`];
}

export class Experiment {
  /** The trials so far, of the study that `key` names. */
  private stage?: Stage;
  private key = "";
  private readonly lanes: [Lane, Lane];

  constructor(
    shared: Shared,
    private readonly onMarkers: () => void,
  ) {
    this.lanes = [new Lane(shared), new Lane(shared)];
  }

  get isRunning(): boolean {
    return this.lanes.some((lane) => lane.isBusy);
  }

  /** The markers of this very study. Those of any other are dropped, and its run is stopped. */
  stageOf(key: string): Stage | undefined {
    if (key !== this.key) {
      this.stop();
      [this.key, this.stage] = [key, undefined];
      box("trials-status").textContent = box("verdict").textContent = "";
    }
    return this.stage;
  }

  stop(): void {
    if (!this.isRunning) return;
    for (const lane of this.lanes) lane.stop();
    box("trials-status").textContent = `Stopped after ${this.stage?.trials ?? 0} training sets at each point.`;
    this.say("", "");
  }

  async start(key: string, values: Values): Promise<void> {
    this.stageOf(key);
    const take = (stage: Stage) => {
      this.stage = stage;
      box("trials-status").textContent = `${stage.trials} training sets at each point.`;
      this.onMarkers();
    };
    const simulation = this.lanes[0].ask("simulate", { values }, take);
    const hasTheory = values.multiclass !== "pairs" && values.scaling !== "subset";
    const onProgress = ({ progress }: { progress: number }) => (byId("progress", HTMLProgressElement).value = progress);
    const refusal = "the curve is of each class against the rest, scaled by the whole file, and these markers are not";
    const check = hasTheory ? this.lanes[1].ask("check", { values }, onProgress) : { refusal };
    byId("progress", HTMLProgressElement).value = 0;
    box("trials-status").textContent = "Training…";
    this.say("", "Working out the verdict…");
    const simulated = await simulation;
    if (!simulated) return;
    if ("refusal" in simulated) {
      this.stop();
      box("trials-status").textContent = "";
      this.say("disagree", `This cannot be simulated: ${simulated.refusal}.`);
      return;
    }
    take(simulated);
    const checked = await check;
    if (!checked) return;
    if ("refusal" in checked) this.say("inconclusive", sentence(`no verdict: ${checked.refusal}`));
    else this.say(...summary(checked.verdicts));
  }

  private say(kind: string, text: string): void {
    Object.assign(box("verdict"), { className: kind, textContent: text });
    button("simulate").textContent = this.isRunning ? "Stop" : "Simulate";
    box("progress").hidden = !this.isRunning;
  }
}
