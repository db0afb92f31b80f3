// Starts the page, and connects what brings a state in or takes one out.

import { box, button, byId, download, html, input, sentence } from "./dom.ts";
import { Explorer } from "./explorer.ts";
import { Lane, type Shared, compile } from "./lane.ts";
import type { GalleryEntry } from "./protocol.ts";
import { firstState, parsed, stateOf, textOf } from "./state.ts";

declare const GALLERY: GalleryEntry[];

const MAX_FILE = 200e6;
const FIRST: GalleryEntry = {
  id: "first",
  title: "A first learning curve",
  text:
    "A student learns a teacher's rule from α examples per dimension. Its error on fresh inputs (thick) falls as α grows, and stays " +
    "above the least that any learner can reach (Bayes). Slide C, or add label noise, and then press Simulate to test the theory.",
};

const complain = (text: string) => (box("refusal").textContent = sentence(text));

function connectSources(explorer: Explorer, lane: Lane): void {
  const [figures, source] = [byId("figure", HTMLSelectElement), byId("source", HTMLSelectElement)];
  figures.append(...[FIRST, ...GALLERY].map(({ id, title }) => html("option", { value: id }, title)));
  figures.onchange = async () => {
    const figure = figures.value;
    const start = figure === FIRST.id ? undefined : await lane.ask("start", { figure });
    if (figure === FIRST.id) explorer.update(firstState());
    else if (start && "refusal" in start) complain(start.refusal);
    else if (start) explorer.update(stateOf(figure, start));
  };
  source.onchange = () => {
    explorer.useData(source.value);
  };
  input("file").onchange = async () => {
    const file = input("file").files?.[0];
    if (file && file.size > MAX_FILE) complain("this page reads files of up to 200 MB; the command line takes larger ones");
    else if (file) explorer.useData(file.name, new Uint8Array(await file.arrayBuffer()));
    input("file").value = "";
  };
  button("open").onclick = () => {
    input("file").click();
  };
}

function connectExports(explorer: Explorer, lane: Lane): void {
  button("save-svg").onclick = () => {
    if (explorer.shown) download("smc.svg", "image/svg+xml", explorer.shown[0].svg);
  };
  button("save-csv").onclick = async () => {
    const answer = explorer.shown && (await lane.ask("csv", explorer.shown[1]));
    if (answer && "csv" in answer) download("smc.csv", "text/csv", answer.csv);
    else if (answer) complain(answer.refusal);
  };
  const texts = {
    "copy-link": () => `${location.href.replace(/#.*/, "")}#${textOf(explorer.state)}`,
    "copy-text": () => textOf(explorer.state),
    "copy-command": () => box("command").textContent,
    "copy-python": () => box("python").textContent,
  };
  for (const [id, text] of Object.entries(texts)) {
    button(id).onclick = () => {
      navigator.clipboard.writeText(text()).then(
        () => (box("copied").textContent = "Copied."),
        () => (box("copied").textContent = "The browser allows no copying here; select the text instead."),
      );
    };
  }
}

async function start(): Promise<void> {
  const shared: Shared = { module: await compile(box("library").textContent) };
  const [curves, errands] = [new Lane(shared), new Lane(shared)];
  const catalogue = await curves.ask("catalogue", {});
  if (!catalogue || "refusal" in catalogue) throw new Error(catalogue?.refusal);
  const explorer = new Explorer(shared, curves, catalogue, [FIRST, ...GALLERY]);
  connectSources(explorer, errands);
  connectExports(explorer, errands);

  const restore = (text: string) => {
    try {
      explorer.update(parsed(text, catalogue));
      box("story").textContent = box("link-fault").textContent = "";
    } catch (error) {
      box("link-fault").textContent = sentence(error instanceof Error ? error.message : String(error));
      if (!explorer.shown) explorer.update({});
    }
  };
  button("restore").onclick = () => {
    restore(byId("state-text", HTMLTextAreaElement).value);
  };
  // By the time of the event, the page may have written its own settings over the address.
  window.onhashchange = ({ newURL }) => {
    restore(new URL(newURL).hash);
  };
  if (location.hash.length > 1 && location.hash !== `#${textOf(firstState())}`) restore(location.hash);
  else explorer.update({});

  let width = box("chart").clientWidth;
  new ResizeObserver(() => {
    if (width !== (width = box("chart").clientWidth)) explorer.update({});
  }).observe(box("chart"));
  // For the console: smc("theory", { alpha: "2" }) is the command's result.
  Object.assign(window, { smc: (command: string, values: Record<string, string>) => errands.ask("table", { command, values }) });
}

start().catch((error: unknown) => complain(`this browser cannot run the page, which needs WebAssembly with SIMD (${String(error)})`));
