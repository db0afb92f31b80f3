// Measures the page, and prints Markdown. SMC_BINARY is the native command to compare with.

import { statSync } from "node:fs";
import { ADDRESS, difference, launch, nativeRows, open, rowsInPage } from "./browser.js";

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const row = (what, figure) => console.log(`| ${what} | ${figure} |`);

async function repeated(count, work) {
  const results = [];
  while (results.length < count) results.push(await work());
  return results;
}

async function firstCurve() {
  const page = await browser.newPage();
  await page.addInitScript(() => {
    const look = () => (document.querySelector("#chart svg") ? (window.shownAt = performance.now()) : requestAnimationFrame(look));
    look();
  });
  await page.goto(ADDRESS);
  const time = await (await page.waitForFunction(() => window.shownAt)).jsonValue();
  await page.close();
  return time;
}

/** Moves the slider in every frame, and counts the frames that show a new picture. */
async function framesPerSecond() {
  const slider = document.querySelector("#C-slider");
  let [frames, shown] = [0, document.querySelector("#chart svg")];
  for (let [step, start] = [0, performance.now()]; performance.now() - start < 3000; step += 1) {
    slider.value = 100 + step;
    slider.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    frames += Number(shown !== (shown = document.querySelector("#chart svg")));
  }
  return frames / 3;
}

async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1e3;
}

const browser = await launch();
console.log("| the page | measured |\n|---|---|");
row("its size", `${(statSync(process.env.SMC_PAGE).size / 1e6).toFixed(2)} MB`);
row("the first curve, from opening the file", `${Math.round(median(await repeated(5, firstCurve)))} ms`);
const page = await open(browser);
row("new pictures a second, under a slider", Math.round(await page.evaluate(framesPerSecond)));

for (const [alpha, C] of [["1", "1"], ["4", "10"], ["20", "100"]]) {
  const values = { alpha, C, trials: String(1200 / alpha) };
  const pair = async () => [await seconds(() => rowsInPage(page, "simulate", values)), await seconds(() => nativeRows("simulate", values))];
  const pairs = await repeated(3, pair);
  const [own, native] = [0, 1].map((side) => Math.min(...pairs.map((times) => times[side])));
  row(`a trial at N = 100, α = ${alpha}, C = ${C}, in native ones`, (own / native).toFixed(1));
}
const apart = async (command, values, columns) =>
  difference(await rowsInPage(page, command, values), nativeRows(command, values), columns).toExponential(0);
const curve = { rule: "sandwich:2", alpha: "log:0.1:100:200" };
row("theory, against the command line", await apart("theory", curve, ["eps_g", "eps_t", "R", "Q"]));
row("C_opt, likewise", await apart("theory", { ...curve, k: "2", C: "opt" }, ["C"]));
row("Hebb's student of one seed, likewise", await apart("simulate", { C: "0", alpha: "4", trials: "50" }, ["R", "eps_t"]));
await browser.close();
