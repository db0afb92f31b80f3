// Shows the library's picture, and reads values off it by pointer or by keyboard.

import { box, drawing, html, rounded, svg, withSubscripts } from "./dom.ts";
import type { Panel, Picture, Spot, View } from "./protocol.ts";

/** In pixels: how near a marker must be to be read. */
const NEAR = 10;

const nearest = (spots: Spot[], left: number): Spot | undefined =>
  spots.reduce<Spot | undefined>((best, spot) => (best && Math.abs(best[3] - left) <= Math.abs(spot[3] - left) ? best : spot), undefined);

/** The size of a figure with so many panels in this element. */
export function viewIn(element: HTMLElement, panels: number, height: number): Omit<View, "isXLog" | "isYLog"> {
  const width = Math.max(280, element.clientWidth);
  const columns = Math.min(panels, width > 760 ? 2 : 1);
  const fontSize = width < 480 ? 11.5 : Math.min(22, Math.max(14, width / 64));
  return { width, height: Math.max(height, Math.ceil(panels / columns) * 16 * fontSize), fontSize, columns };
}

export class Chart {
  private readonly element = box("chart");
  private readonly readout = box("readout");
  private readonly cursor = svg("svg", { class: "cursor", "aria-hidden": "true" });
  private panels: Panel[] = [];
  /** The panel, and the part of its width, that is read. */
  private place?: [number, number];

  constructor() {
    this.element.onpointermove = this.element.onpointerdown = ({ clientX, clientY }) => {
      const corner = this.element.getBoundingClientRect();
      const [x, y] = [clientX - corner.left, clientY - corner.top];
      const index = this.panels.findIndex(({ frame }) => frame[0] <= x && x <= frame[2] && frame[1] <= y && y <= frame[3]);
      const frame = this.panels[index]?.frame;
      this.read(frame && [index, (x - frame[0]) / (frame[2] - frame[0])]);
    };
    this.element.onpointerleave = ({ pointerType }) => {
      if (pointerType === "mouse") this.read(undefined);
    };
    this.element.onkeydown = (event) => {
      const [panel, part] = this.place ?? [0, 0.5];
      const step = event.shiftKey ? 0.1 : 0.01;
      const moves: Record<string, [number, number] | undefined> = {
        ArrowLeft: [panel, Math.max(0, part - step)],
        ArrowRight: [panel, Math.min(1, part + step)],
        ArrowDown: [Math.min(this.panels.length - 1, panel + 1), part],
        ArrowUp: [Math.max(0, panel - 1), part],
        Escape: undefined,
      };
      if (!(event.key in moves)) return;
      event.preventDefault();
      this.read(moves[event.key]);
    };
  }

  show(picture: Picture): void {
    this.panels = picture.panels;
    this.element.replaceChildren(drawing(picture.svg), this.cursor, this.readout);
    this.read(this.place);
  }

  private read(place: [number, number] | undefined): void {
    this.place = place;
    const panel = place && this.panels[place[0]];
    const lead = panel && nearest(panel.traces[0]?.spots ?? [], panel.frame[0] + place[1] * (panel.frame[2] - panel.frame[0]));
    this.cursor.replaceChildren();
    this.readout.hidden = !lead;
    if (!lead) return;
    const [[left, top, right, bottom], x] = [panel.frame, lead[3]];
    const rows = [html("div", { class: "at" }, ...withSubscripts(panel.xSymbol), ` = ${rounded(lead[0])}`)];
    this.cursor.append(svg("line", { x1: x, x2: x, y1: top, y2: bottom }));
    for (const { label, symbol, isCurve, spots } of panel.traces) {
      const spot = nearest(spots, x);
      if (!spot || Math.abs(spot[3] - x) > NEAR) continue;
      const error = spot[2] === null ? "" : ` ± ${rounded(spot[2], 2)}`;
      const name = html("span", {}, ...withSubscripts(isCurve ? label : `${label}, simulated at ${rounded(spot[0])}`));
      rows.push(html("div", {}, name, html("b", {}, ...withSubscripts(symbol), ` = ${rounded(spot[1])}${error}`)));
      if (spot[4] !== null) this.cursor.append(svg("circle", { cx: spot[3], cy: spot[4], r: 4 }));
    }
    this.readout.replaceChildren(...rows);
    const isOnLeft = x > (left + right) / 2;
    const width = this.element.clientWidth;
    Object.assign(this.readout.style, {
      top: `${top + 6}px`,
      left: isOnLeft ? "auto" : `${Math.min(x + 12, Math.max(0, width - 240))}px`,
      right: isOnLeft ? `${Math.min(width - x + 12, Math.max(0, width - 240))}px` : "auto",
    });
  }
}
