// One trained classifier, in the plane of teacher and student.

import { rounded, svg } from "./dom.ts";
import type { Portrait } from "./protocol.ts";

const SIZE = 400;

export function plane({ patterns, roots, normal, offset, margin }: Portrait): SVGSVGElement {
  const reach = Math.ceil(patterns.reduce((most, [along]) => Math.max(most, Math.abs(along)), 3) * 2) / 2;
  const unit = SIZE / 2 / reach;
  const [x, y] = [(along: number) => SIZE / 2 + unit * along, (across: number) => SIZE / 2 - unit * across];
  const upright = (along: number, kind: string) => svg("line", { class: kind, x1: x(along), x2: x(along), y1: 0, y2: SIZE });

  // In this frame the student's boundary is upright, and its positive side is to the right.
  const turn = (-Math.atan2(normal[1], normal[0]) * 180) / Math.PI;
  const student = svg("g", { transform: `translate(${SIZE / 2} ${SIZE / 2}) rotate(${turn}) translate(${-unit * offset} 0)` });
  const band = (from: number, to: number, kind: string) => svg("rect", { class: kind, x: from, width: to - from, y: -SIZE, height: 2 * SIZE });
  student.append(band(0, 20 * SIZE, "positive side"), band(-20 * SIZE, 0, "negative side"));
  if (margin !== null) student.append(band(-unit * Math.min(margin, 100), unit * Math.min(margin, 100), "margin"));
  student.append(svg("line", { class: "student", y1: -SIZE, y2: SIZE }));

  const radius = Math.max(1.6, Math.min(3.6, 55 / Math.sqrt(patterns.length)));
  const dots = patterns.map(([along, across, label, isSupport]) => {
    const [kind, left, top] = [`dot ${label > 0 ? "positive" : "negative"}${isSupport ? " support" : ""}`, x(along), y(across)];
    return label > 0
      ? svg("circle", { class: kind, cx: left, cy: top, r: radius })
      : svg("rect", { class: kind, x: left - 0.9 * radius, y: top - 0.9 * radius, width: 1.8 * radius, height: 1.8 * radius });
  });
  const ticks = [-2, 0, 2].map((value) => svg("text", { x: x(value), y: SIZE + 17 }, String(value).replace("-", "−")));
  return svg(
    "svg",
    { viewBox: `-26 -2 ${SIZE + 28} ${SIZE + 44}`, role: "img", "aria-label": "The training patterns, in the plane of teacher and student" },
    svg("svg", { width: SIZE, height: SIZE }, student, ...roots.map((root) => upright(root, "teacher")), ...dots),
    svg("rect", { class: "frame", width: SIZE, height: SIZE }),
    ...ticks,
    svg("text", { x: SIZE / 2, y: SIZE + 37 }, "along the teacher"),
    svg("text", { transform: `translate(-10 ${SIZE / 2}) rotate(-90)` }, "where the student strays from it"),
  );
}

export function description({ patterns, normal, epsG, epsT }: Portrait): string {
  const supports = patterns.filter((pattern) => pattern[3]).length;
  const angle = Math.round((Math.acos(normal[0]) * 180) / Math.PI);
  return (
    `This student is ${angle}° from the teacher. It gets ${Math.round(epsT * patterns.length)} of its ${patterns.length} ` +
    `patterns wrong, and ${rounded(100 * epsG, 3)}% of fresh ones.${supports > 0 ? ` ${supports} patterns are support vectors.` : ""}`
  );
}
