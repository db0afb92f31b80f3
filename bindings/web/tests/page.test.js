import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { after, before, test } from "node:test";
import { URLSearchParams } from "node:url";
import { difference, launch, nativeRows, open, rowsInPage, settled } from "./browser.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

function onPage(name, fragment, body, viewport) {
  test(name, async () => {
    const page = await open(browser, fragment, viewport);
    await body(page);
    assert.deepEqual(page.faults, []);
    await page.close();
  });
}

const picture = (page) => page.locator("#chart > svg").first().innerHTML();
const text = (page, id) => page.locator(`#${id}`).textContent();
const unfold = (page) => page.evaluate(() => document.querySelectorAll("details").forEach((own) => (own.open = true)));

async function type(page, id, value) {
  await page.fill(`#${id}`, value);
  await page.press(`#${id}`, "Enter");
  await settled(page);
}

async function choose(page, id, value) {
  await page.selectOption(`#${id}`, value);
  await settled(page);
}

async function saved(page, id) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(`#${id}`)]);
  return readFileSync(await download.path(), "utf8");
}

test("the file is at most 3 MB", () => {
  assert.ok(statSync(process.env.SMC_PAGE).size <= 3e6);
});

onPage("it starts with a picture, a sentence and one classifier", "", async (page) => {
  assert.match(await picture(page), /Bayes/);
  assert.match(await text(page, "story"), /A student learns/);
  await page.waitForSelector("#plane .dot");
  assert.equal(await page.locator("#plane .dot").count(), 200);
  assert.match(await page.locator("#stabilities").textContent(), /stability/);
});

onPage("the drawn classifier errs on the patterns that it says", "rule=shifted:0.5&bias=true&noise=0.1", async (page) => {
  await page.waitForSelector("#plane .dot");
  const wrong = await page.evaluate(() => {
    const student = document.querySelector("#plane g").getScreenCTM().inverse();
    const side = ({ x, y, width, height }) => student.a * (x + width / 2) + student.c * (y + height / 2) + student.e;
    return [...document.querySelectorAll("#plane .dot")].filter((dot) => side(dot.getBoundingClientRect()) > 0 !== dot.matches(".positive")).length;
  });
  const [trial] = nativeRows("simulate", { rule: "shifted:0.5", bias: "true", noise: "0.1", alpha: "2", trials: "1" });
  assert.equal(wrong, Math.round(200 * trial.eps_t));
  assert.match(await text(page, "why-text"), new RegExp(`gets ${wrong} of its 200`));
});

onPage("theory and training sets equal the command line's", "", async (page) => {
  const columns = ["eps_g", "eps_t", "R", "Q", "cost"];
  for (const model of [{ rule: "wedge:0.3" }, { logit: "3", loss: "logistic", l1: "1" }, { features: "2", bias: "true" }, { kernel: "ntk" }]) {
    const values = { ...model, alpha: "log:0.3:30:7", C: "3" };
    assert.ok(difference(await rowsInPage(page, "theory", values), nativeRows("theory", values), columns) < 1e-9);
    const trials = { ...values, alpha: "2", N: "30", trials: "3", seed: "12345678901234567890", "per-trial": "true" };
    assert.ok(difference(await rowsInPage(page, "simulate", trials), nativeRows("simulate", trials), columns) < 1e-3);
  }
  const best = { rule: "sandwich:2", C: "opt", k: "2", alpha: "1,5" };
  assert.ok(difference(await rowsInPage(page, "theory", best), nativeRows("theory", best), ["C"]) < 1e-4);
  const folds = { dataset: "sample:heart", M: "50", C: "cv:3", trials: "4", "per-trial": "true" };
  assert.ok(difference(await rowsInPage(page, "simulate", folds), nativeRows("simulate", folds), ["eps_g", "C"]) < 1e-9);
});

onPage("every figure of the gallery is a starting point", "", async (page) => {
  const figures = await page.locator("#figure option").evaluateAll((options) => options.map((option) => option.value).slice(2));
  assert.equal(figures.length, readFileSync(new URL("../../../figures/README.md", import.meta.url), "utf8").match(/^## /gm).length);
  for (const figure of figures) {
    const story = await text(page, "story");
    await page.selectOption("#figure", figure);
    await page.waitForFunction((story) => document.querySelector("#story").textContent !== story, story);
    await settled(page);
    assert.equal(await text(page, "refusal"), "", figure);
    assert.doesNotMatch(await text(page, "warnings"), /left out|converged/, figure);
    assert.ok((await page.locator("#chart polyline").count()) > 5, figure);
  }
});

onPage("only the controls that apply are shown, and a refusal keeps the picture", "", async (page) => {
  const shown = (...ids) => Promise.all(ids.map((id) => page.isVisible(`#${id}`)));
  assert.deepEqual(await shown("C", "k", "delta", "balance", "activation"), [true, true, false, false, false]);
  await choose(page, "rule", "wedge");
  await choose(page, "learner", "msp");
  await choose(page, "inputs", "features");
  assert.deepEqual(await shown("C", "k", "delta", "balance", "activation"), [false, false, true, false, true]);
  const good = await picture(page);
  await type(page, "weight", "3");
  assert.match(await text(page, "refusal"), /would act as a bias/);
  assert.equal(await picture(page), good);
  await type(page, "weight", "1");
  assert.equal(await text(page, "refusal"), "");
});

onPage("it works by keyboard, and every control has a name", "", async (page) => {
  await unfold(page);
  const start = await picture(page);
  await page.press("#noise-slider", "PageUp");
  await settled(page);
  assert.equal(await page.inputValue("#noise"), "0.05");
  assert.notEqual(await picture(page), start);
  await page.press("#chart", "ArrowRight");
  const [, alpha, error] = /α = ([\d.]+)C = 1.*?εg = ([\d.]+)/.exec(await text(page, "readout"));
  assert.ok(Math.abs(nativeRows("theory", { alpha, noise: "0.05" })[0].eps_g - error) < 1e-4);
  const nameless = await page.locator("input, select, textarea, button:not([hidden])").evaluateAll((all) =>
    all.filter((own) => !own.labels?.length && !own.ariaLabel && !(own.matches("button") && own.textContent)).map((own) => own.id),
  );
  assert.deepEqual(nameless, []);
});

onPage("a simulation brings markers and a verdict, and a change takes them away", "N=40&trials=30&range=0.5:6", async (page) => {
  const markers = async () => /Markers: simulation/.test(await picture(page));
  await page.click("#simulate");
  await page.waitForSelector("#verdict.agree");
  await settled(page);
  assert.ok(await markers());
  assert.match(await text(page, "trials-status"), /^30 training sets/);
  await type(page, "C", "2");
  assert.deepEqual([await markers(), await text(page, "verdict")], [false, ""]);

  await unfold(page);
  await type(page, "trials", "20000");
  await page.click("#simulate");
  await page.waitForFunction(() => /Markers/.test(document.querySelector("#chart").textContent));
  await page.click("#simulate");
  assert.match(await text(page, "trials-status"), /^Stopped after [1-9]/);
  await page.click("#simulate");
  await type(page, "noise", "0.1");
  await page.waitForTimeout(500);
  assert.deepEqual([await markers(), await text(page, "simulate")], [false, "Simulate"]);
});

onPage("pins, axes and exports go along in a link", "", async (page) => {
  await unfold(page);
  await page.click("#pin");
  await choose(page, "rule", "sandwich");
  await page.check("#y-R");
  await choose(page, "x", "noise");
  await page.waitForFunction(() => location.hash.includes("x=noise"));
  assert.match(await picture(page), /linear rule/);
  const other = await open(browser, await page.inputValue("#state-text"));
  assert.equal(await picture(other), await picture(page));
  await other.close();

  assert.match(await saved(page, "save-svg"), /^<svg[^]*sandwich rule/);
  const plotted = (await saved(page, "save-csv")).split("\n").filter((line) => /sandwich.*,eps_g,/.test(line));
  const env = { PATH: `${dirname(process.env.SMC_BINARY)}:${process.env.PATH}` };
  const { rows } = JSON.parse(execFileSync("sh", ["-c", `${await text(page, "command")} --format json`], { env }));
  assert.ok(difference(plotted.map((line) => ({ eps_g: Number(line.split(",").at(-2)) })), rows, ["eps_g"]) < 1e-9);
  assert.match(await text(page, "python"), /smc\.theory\(rule="sandwich", delta=0\.5, noise="0:0\.5:81", C=1, alpha=2\)/);
});

onPage("a formula gets a slider for its parameter, and its faults are text", "", async (page) => {
  await page.selectOption("#loss", "other");
  await type(page, "loss-text", "max(0,1-h,1-a_1*h)+0");
  await type(page, "set-a_1", "3");
  await choose(page, "channel", "probability");
  assert.match(await page.locator("#chart").textContent(), /a_1 = 3/);
  await page.waitForFunction(() => location.hash.includes("set.a_1=3") && location.hash.includes("probability"));
  const other = await open(browser, await page.inputValue("#state-text"));
  assert.equal(await picture(other), await picture(page));
  await other.close();

  await unfold(page);
  await choose(page, "x", "set.a_1");
  const plotted = (await saved(page, "save-csv")).split("\n").filter((line) => /C = 1.*,eps_g,/.test(line));
  const env = { PATH: `${dirname(process.env.SMC_BINARY)}:${process.env.PATH}` };
  const { rows } = JSON.parse(execFileSync("sh", ["-c", `${await text(page, "command")} --format json`], { env }));
  assert.ok(difference(plotted.map((line) => ({ eps_g: Number(line.split(",").at(-2)) })), rows, ["eps_g"]) < 1e-7);

  await type(page, "loss-text", "exp(-h)<img src=x>");
  assert.match(await text(page, "refusal"), /<img src=x>.*character 8/);
  assert.equal(await page.locator("img").count(), 0);
});

onPage("an attack and a regression bring their own errors", "N=40&trials=20&range=1.5:6&y=eps_g", async (page) => {
  assert.equal(await page.isVisible("#attack"), false);
  await unfold(page);
  await type(page, "attack", "0.2");
  assert.ok(await page.isChecked("#y-eps_adv"));
  await choose(page, "channel", "target");
  await type(page, "outliers", "0.1");
  await choose(page, "loss", "huber");
  assert.match(await page.locator("#chart").textContent(), /excess error/);
  assert.match(await text(page, "command"), /^smc theory --target s --outliers 0.1 --outlier-noise 5 --loss huber --alpha/);
  await page.waitForSelector("#why", { state: "hidden" });
  assert.deepEqual([await page.isVisible("#huber"), await page.isVisible("#noise"), await page.isVisible("#attack")], [true, false, false]);
  await page.click("#simulate");
  await page.waitForSelector("#verdict.agree");
});

const released = (name) => readFileSync(new URL(`../../../tests/fixtures/9746a4a/${name}`, import.meta.url), "utf8");

onPage("a link of the last release gives its settings and its curves", released("link.txt").trim(), async (page) => {
  await unfold(page);
  const settings = [...new URLSearchParams(await page.inputValue("#state-text"))];
  for (const setting of new URLSearchParams(released("link.txt").trim())) {
    assert.ok(settings.some((own) => own.join("=") === setting.join("=")), setting.join("="));
  }
  const points = (csv) => csv.trim().split("\n").slice(1).map((line) => line.split(",").slice(-4, -1)).map(([x, name, y]) => ({ x, name, y }));
  const [now, then] = [await saved(page, "save-csv"), released("link.csv")].map(points);
  assert.ok(difference(now, then, ["x", "name", "y"]) < 1e-6);
});

onPage("a file of one's own gets its curve, and its text stays text", "", async (page) => {
  const rows = Array.from({ length: 120 }, (_, i) => [Math.sin(i), Math.cos(3 * i), Math.sin(i) + 0.5 * Math.sin(7 * i) > 0 ? "<b>yes" : "<img src=x>"]);
  const name = "<img src=x onerror=alert(1)>'.csv";
  const give = (lines) => page.setInputFiles("#file", { name, mimeType: "text/csv", buffer: Buffer.from(lines.join("\r\n")) });
  await give(["a,b,label", ...rows]);
  await page.waitForFunction(() => /120 rows, 2 features/.test(document.querySelector("#data-summary").textContent));
  assert.match(await page.locator("#chart").textContent(), /<img src=x onerror/);
  assert.equal(await page.locator("img, #data-summary b").count(), 0);
  await page.click("#simulate");
  await page.waitForSelector("#verdict.agree");

  await give(["a,b,label", ...rows, ",1,<b>yes"]);
  await page.waitForFunction(() => /line 122/.test(document.querySelector("#refusal").textContent));
  await page.selectOption("#missing", "drop");
  await page.waitForFunction(() => /1 row with missing/.test(document.querySelector("#data-summary").textContent));
  assert.doesNotMatch(await picture(page), /Markers/);
});

onPage("a guess about a file can be overruled, and the shown command follows", "", async (page) => {
  const rows = Array.from({ length: 60 }, (_, i) => `${Math.sin(i)}:${i % 3}:${Math.sin(i) + Math.sin(7 * i) > 0 ? 1 : 0}`);
  const says = (id, words) => page.waitForFunction(([id, words]) => document.getElementById(id).textContent.includes(words), [id, words]);
  await page.setInputFiles("#file", { name: "own.txt", mimeType: "text/plain", buffer: Buffer.from(rows.join("\n")) });
  await says("refusal", "separator");
  await unfold(page);
  await page.selectOption("#separator", "other");
  await type(page, "separator-text", ":");
  await says("data-summary", "60 rows, 2 features");
  await type(page, "categorical", "2");
  await says("data-summary", "60 rows, 4 features");
  await page.selectOption("#header", "true");
  await page.fill("#categorical", "");
  await page.press("#categorical", "Enter");
  await says("data-summary", "59 rows, 2 features");
  await page.selectOption("#header", "false");
  await says("data-summary", "60 rows");
  await page.waitForFunction(() => document.body.textContent.includes("--no-header --separator :"));
});

onPage("no link can freeze the page or run a script", "", async (page) => {
  const follow = (fragment) => page.evaluate((fragment) => void (location.hash = fragment), fragment);
  const says = (id, words) => page.waitForFunction(([id, words]) => document.getElementById(id).textContent.includes(words), [id, words]);
  await follow("C=log:1:10:20000");
  await says("refusal", "limit");
  await follow("rule=<script>alert(1)</script>");
  await says("refusal", "<script>");
  await follow("dataset=secret.csv");
  await says("refusal", "open the file");
  await follow(`noise=${"1".repeat(9000)}`);
  await says("link-fault", "too long");
  await follow("N=1000000&__proto__=1");
  await says("why-text", "Nothing to draw");
  // This would take many minutes, and the next change replaces it.
  await follow("rule=wedge&logit=3&bias=true&k=7.5&C=opt&weight=0.1:3:24");
  await page.waitForSelector('#chart[aria-busy="true"]');
  await page.selectOption("#figure", "fig02");
  await says("chart", "k = 2");
});

onPage(
  "nothing overflows a phone",
  "",
  async (page) => {
    await unfold(page);
    await page.waitForSelector("#plane .dot");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  },
  { width: 360, height: 740 },
);

onPage("several classes, a regression and a measure each get their curve and their words", "", async (page) => {
  const says = (words) => page.waitForFunction((words) => document.querySelector("#sentences").textContent.includes(words), words);
  await page.selectOption("#source", "sample:wine");
  await says("Trained on 142 of the 178 rows");
  assert.match(await text(page, "data-summary"), /3 classes/);
  await page.click("#attacks summary");
  await choose(page, "measure", "f1");
  await page.fill("#goal", "0.95");
  await page.press("#goal", "Enter");
  await says("f1 reaches 0.95 with");
  assert.match(await text(page, "command"), /--measure f1/);
  const [saved] = await Promise.all([page.waitForEvent("download"), page.click("#per-class")]);
  assert.match(readFileSync(await saved.path(), "utf8"), /^M,C,N,alpha,class,error,taken_for.*\n(142,.*\n){3}$/);
  await page.selectOption("#source", "sample:mpg");
  await says("mean squared error is 11.");
  assert.deepEqual(await Promise.all(["#positive", "#per-class"].map((id) => page.isVisible(id))), [false, false]);
  await page.click("#simulate");
  await page.waitForSelector("#verdict.agree");
});
