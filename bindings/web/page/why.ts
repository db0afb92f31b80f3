// The section that shows one classifier beside the distribution of stabilities.

import { viewIn } from "./chart.ts";
import { type Change, type Widget, widgetOf } from "./controls.ts";
import { box, button, drawing, sentence } from "./dom.ts";
import { Lane, type Shared } from "./lane.ts";
import { description, plane } from "./portrait.ts";
import type { Catalogue, Values } from "./protocol.ts";
import { type State, controlOf } from "./state.ts";

/** The first item of a list. A comma inside a formula's parentheses ends none. */
function firstOf(list: string): string {
  let depth = 0;
  const end = list.split("").findIndex((letter) => (depth += Number(letter === "(") - Number(letter === ")")) <= 0 && letter === ",");
  return end < 0 ? list : list.slice(0, end);
}

export class Why {
  private readonly lane: Lane;
  private slider?: [name: string, Widget];
  private asked = "";

  constructor(
    shared: Shared,
    private readonly catalogue: Catalogue,
    private readonly change: Change,
  ) {
    this.lane = new Lane(shared);
    button("another").onclick = () => {
      change("seed", String((Number(this.seed) || 0) + 1));
    };
  }

  private seed = "0";

  /** `values` are those of the curve, with one value of the parameter along its axis. */
  async show({ x }: State, values: Values): Promise<void> {
    const axis = controlOf(x, this.catalogue);
    if (axis && this.slider?.[0] !== x) {
      this.slider = [x, widgetOf(axis, this.change, `why-${x}`)];
      box("why-controls").replaceChildren(this.slider[1].element);
    }
    this.slider?.[1].show(values);
    this.seed = values.seed ?? "0";

    // Of a list, the first value is drawn.
    const isList = (name: string) => (controlOf(name, this.catalogue)?.kind ?? "text") !== "text";
    const single = Object.entries(values).map(([name, text]): [string, string] => [name, isList(name) ? firstOf(text) : text]);
    const fields = {
      values: { N: "100", [x]: axis?.usual ?? "", ...Object.fromEntries(single), trials: "1", gamma: "-3:4:57" },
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
