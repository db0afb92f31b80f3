// A worker in which a newer request replaces an older one.

import type { FromWorker, OpenFile, Protocol, Refusal, ToWorker } from "./protocol.ts";

declare const WORKER_SOURCE: string;

/** In milliseconds. A request that is younger may finish, so that a slider keeps its pictures coming. */
const PATIENCE = 250;

interface Job {
  request: string;
  onUpdate: (update: never) => void;
  settle: (answer: unknown) => void;
}

export interface Shared {
  module: WebAssembly.Module;
  file?: OpenFile;
}

/** The library, which the page carries compressed, since a page that is opened from a file cannot fetch. */
export async function compile(base64: string): Promise<WebAssembly.Module> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(unpacked).arrayBuffer());
}

let source: string | undefined;

export class Lane {
  private worker?: Worker;
  private sentFile?: OpenFile;
  private running?: Job;
  private waiting?: Job;
  private startedAt = 0;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly shared: Shared) {}

  get isBusy(): boolean {
    return this.running !== undefined;
  }

  /** The answer, or `undefined` if the request was replaced or stopped. */
  ask<K extends keyof Protocol>(
    kind: K,
    fields: Protocol[K][0],
    onUpdate: (update: Protocol[K][2]) => void = () => undefined,
  ): Promise<Protocol[K][1] | Refusal | undefined> {
    return new Promise((resolve) => {
      this.waiting?.settle(undefined);
      this.waiting = { request: JSON.stringify({ kind, ...fields }), onUpdate, settle: resolve as Job["settle"] };
      if (this.running) {
        this.timer ??= setTimeout(() => {
          this.interrupt();
          this.next();
        }, this.startedAt + PATIENCE - performance.now());
      } else {
        this.next();
      }
    });
  }

  stop(): void {
    this.waiting?.settle(undefined);
    this.waiting = undefined;
    if (this.running) this.interrupt();
  }

  private interrupt(): void {
    this.worker?.terminate();
    this.worker = this.sentFile = undefined;
    this.finish(undefined);
  }

  private finish(answer: unknown): void {
    clearTimeout(this.timer);
    this.running?.settle(answer);
    this.running = this.timer = undefined;
  }

  private send(message: ToWorker): void {
    this.worker?.postMessage(message);
  }

  private next(): void {
    [this.running, this.waiting, this.startedAt] = [this.waiting, undefined, performance.now()];
    if (!this.running) return;
    if (!this.worker) {
      source ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
      const worker = (this.worker = new Worker(source));
      worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
        if (worker === this.worker) this.receive(data);
      };
      this.send({ module: this.shared.module });
    }
    if (this.shared.file && this.shared.file !== this.sentFile) this.send({ file: (this.sentFile = this.shared.file) });
    this.send({ request: this.running.request });
  }

  private receive({ json, isFinal, isBroken }: FromWorker): void {
    if (!isFinal) {
      this.running?.onUpdate(JSON.parse(json) as never);
      return;
    }
    this.finish(JSON.parse(json));
    if (isBroken) this.interrupt();
    this.next();
  }
}
