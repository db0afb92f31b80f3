// Opens the built page from its file, in the Chromium on the PATH or the one that CHROMIUM names.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const ADDRESS = pathToFileURL(process.env.SMC_PAGE).href;

export function launch() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? found.find(existsSync);
  if (!executablePath) throw new Error("install Chromium, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-quic"] });
}

/** Waits until the picture belongs to the latest change. */
export async function settled(page) {
  await page.waitForSelector('#chart[aria-busy="false"]', { state: "attached" });
}

/** `page.faults` collects errors, and any request that goes beyond the file. */
export async function open(browser, fragment = "", viewport = { width: 1366, height: 768 }) {
  const page = await browser.newPage({ viewport, offline: true });
  page.setDefaultTimeout(120_000);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && page.faults.push(message.text()));
  page.on("request", (request) => /^(file|blob|data):/.test(request.url()) || page.faults.push(request.url()));
  await page.goto(`${ADDRESS}#${fragment}`);
  await settled(page);
  return page;
}

export async function rowsInPage(page, command, values) {
  const answer = await page.evaluate(([command, values]) => window.smc(command, values), [command, values]);
  return JSON.parse(answer.result ?? answer.refusal).rows;
}

export function nativeRows(command, values) {
  const flag = ([name, value]) => `${name.length === 1 ? "-" : "--"}${name}${value === "true" ? "" : `=${value}`}`;
  const flags = [...Object.entries(values).map(flag), "--format=json", ...(command === "theory" ? [] : ["--threads=1"])];
  return JSON.parse(execFileSync(process.env.SMC_BINARY, [command, ...flags], { stdio: "pipe", maxBuffer: 1e8 })).rows;
}

/** The largest relative difference in these columns. Values below `floor` count as that. */
export function difference(rows, others, columns, floor = 1e-3) {
  const between = (a, b) => (a === b ? 0 : Math.abs(a - b) / Math.max(Math.abs(b), floor));
  return Math.max(rows.length === others.length ? 0 : NaN, ...rows.flatMap((row, i) => columns.map((name) => between(row[name], others[i][name]))));
}
