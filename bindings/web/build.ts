// Joins the page, its scripts and the compressed library into one file: build OUTPUT

import { buildSync } from "esbuild";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { GalleryEntry } from "./page/protocol.ts";

const read = (path: string): string => readFileSync(path, "utf8");

function bundle(entry: string, constants: Record<string, unknown>): string {
  const define = Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]));
  const { outputFiles } = buildSync({ entryPoints: [entry], bundle: true, minify: true, write: false, define, target: "es2022" });
  return outputFiles.map((file) => file.text).join("");
}

/** Each figure's heading and sentences, as the gallery has them. */
function gallery(): GalleryEntry[] {
  const entries = read("../../figures/README.md").matchAll(/^## (.+)\n\n!\[.*\]\((.+)\.svg\)\n\n(.+)/gm);
  const plain = (text: string) => text.replace(/\[(.+?)\]\(.+?\)/g, "$1").replaceAll("`", "");
  return [...entries].map(([, title = "", id = "", text = ""]) => ({ id, title, text: plain(text) }));
}

const script = bundle("page/main.ts", { WORKER_SOURCE: bundle("page/worker.ts", {}), GALLERY: gallery() });
const parts: Record<string, string> = {
  script,
  hash: createHash("sha256").update(script).digest("base64"),
  style: bundle("page/style.css", {}),
  library: gzipSync(readFileSync("generated/smc_bg.wasm"), { level: 9 }).toString("base64"),
};
writeFileSync(process.argv[2] ?? "smc.html", read("page/index.html").replace(/@(\w+)@/g, (whole, name: string) => parts[name] ?? whole));
