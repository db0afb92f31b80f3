// The section that shows one classifier beside the distribution of stabilities.

import { viewIn } from "./chart.ts";
import { widgetOf } from "./controls.ts";
import { box, button, drawing, sentence } from "./dom.ts";
import { Lane, type Shared } from "./lane.ts";
import { description, plane } from "./portrait.ts";
import type { Catalogue, Values } from "./protocol.ts";
import type { State } from "./state.ts";

export class Why {
  private readonly lane: Lane;
  private readonly sliders;
  private asked = "";

  constructor(
    shared: Shared,
    private readonly catalogue: Catalogue,
    change: (name: string, text: string) => void,
  ) {
    this.lane = new Lane(shared);
    const axes = catalogue.controls.filter(({ range }) => range);
    this.sliders = new Map(axes.map((control) => [control.name, widgetOf(control, change, `why-${control.name}`)]));
    button("another").onclick = () => {
      change("seed", String((Number(this.seed) || 0) + 1));
    };
  }

  private seed = "0";

  /** `values` are those of the curve, with one value of the parameter along its axis. */
  async show({ x }: State, values: Values): Promise<void> {
    const slider = this.sliders.get(x);
    if (slider && !slider.element.isConnected) box("why-controls").replaceChildren(slider.element);
    slider?.show(values);
    this.seed = values.seed ?? "0";

    // Of a list, the first value is drawn.
    const isList = (name: string) => this.catalogue.controls.some((own) => own.name === name && own.kind !== "text");
    const single = Object.entries(values).map(([name, text]): [string, string] => [name, isList(name) ? text.replace(/,.*/, "") : text]);
    const usual = this.catalogue.controls.find(({ name }) => name === x)?.usual ?? "";
    const fields = {
      values: { N: "100", [x]: usual, ...Object.fromEntries(single), trials: "1", gamma: "-3:4:57" },
      view: { ...viewIn(box("stabilities"), 1, 0.85 * box("stabilities").clientWidth), isXLog: false, isYLog: false },
    };
    if (JSON.stringify(fields) === this.asked) return;
    this.asked = JSON.stringify(fields);
    box("why-pictures").classList.add("stale");
    const portrait = await this.lane.ask("why", fields);
    if (!portrait || JSON.stringify(fields) !== this.asked) return;
    box("why-pictures").classList.remove("stale");
    box("why-pictures").classList.toggle("empty", "refusal" in portrait);
    box("why-text").textContent = "refusal" in portrait ? sentence(`nothing to draw: ${portrait.refusal}`) : description(portrait);
    box("plane").replaceChildren(...("refusal" in portrait ? [] : [plane(portrait)]));
    box("stabilities").replaceChildren(...("refusal" in portrait ? [] : [drawing(portrait.stabilities)]));
  }

  stop(): void {
    this.lane.stop();
    this.asked = "";
  }
}
