// What a data set's curve says in words, and its tables of rows and classes.

import { box, button, download, html, sentence } from "./dom.ts";
import { Lane, type Shared } from "./lane.ts";
import type { Picture, Values } from "./protocol.ts";
import { without } from "./state.ts";

/** The share of the rows at which the words and the tables are taken. */
const BASE_SHARE = 0.8;

export class Findings {
  private readonly lanes: [Lane, Lane];
  private values: Values = {};
  private asked = "";

  constructor(shared: Shared) {
    this.lanes = [new Lane(shared), new Lane(shared)];
    for (const kind of ["per-row", "per-class"]) {
      button(kind).onclick = async () => {
        const answer = await this.lanes[1].ask("listing", { values: { ...without(this.values, ["goal"]), [kind]: "true" } });
        if (answer && "csv" in answer) download(`smc-${kind}.csv`, "text/csv", answer.csv);
        else if (answer) box("refusal").textContent = sentence(answer.refusal);
      };
    }
  }

  /** `key` tells two files of one name apart. Without data there is nothing to say. */
  async show(values: Values, data: Picture["data"] | undefined, key: number): Promise<void> {
    box("findings").hidden = !data;
    if (!data) {
      this.lanes[0].stop();
      this.asked = "";
      return;
    }
    button("per-class").hidden = data.classes === 0;
    this.values = { ...values, M: String(Math.round(BASE_SHARE * data.rows)) };
    const asked = JSON.stringify([key, this.values]);
    if (asked === this.asked) return;
    this.asked = asked;
    box("sentences").replaceChildren();
    const answer = await this.lanes[0].ask("words", { values: this.values });
    if (!answer || asked !== this.asked) return;
    const sentences = "refusal" in answer ? [answer.refusal] : answer.sentences;
    box("sentences").replaceChildren(...sentences.map((text) => html("li", {}, sentence(text.replace("per_row lists", "“Save each row” lists")))));
  }
}
