import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { binary } from "./server.ts";

/** The scripted model reports a condition wherever it reads that condition's sentence. */
const tells = {
  outcome_leakage: "`prior_stays`, `ward_nights`",
  subject_overlap: "The rows were shuffled",
  wrong_denominator: "18 of 120, or 15.0%",
  dropped_missing_values: "Rows without a `pain_week12` are removed",
};

/** An operator's gateway file and evidence path, and a scripted provider on loopback. */
export class Gateway {
  calls = 0;
  /** A call to this specialist gets a 400. */
  failing = "";
  latency = 0;
  #gate = Promise.resolve();

  readonly #provider = createServer((request, response) => {
    void text(request).then(async (body) => {
      this.calls++;
      await Promise.all([this.#gate, setTimeout(this.latency)]);
      const items = Object.entries(tells)
        .filter(([, quote]) => body.includes(quote))
        .map(([condition, quote]) => ({ kind: "finding", title: `Found ${condition}`, artifact: "plan.md", condition, quote }));
      const message = { content: JSON.stringify({ summary: "Read it.", items }) };
      response.statusCode = this.failing && body.includes(`You review the ${this.failing}`) ? 400 : 200;
      response.end(JSON.stringify({ model: "scripted", choices: [{ message }], usage: { prompt_tokens: 900, completion_tokens: 100 } }));
    });
  });

  private constructor(private readonly directory: string) {}

  static async start(): Promise<Gateway> {
    const gateway = new Gateway(await mkdtemp(join(tmpdir(), "countersign-gateway-")));
    await once(gateway.#provider.listen(0, "127.0.0.1"), "listening");
    await gateway.configure("");
    return gateway;
  }

  get config(): string {
    return join(this.directory, "gateway.toml");
  }

  get evidence(): string {
    return join(this.directory, "evidence.json");
  }

  /** `more` continues the file's `[model]` table. */
  async configure(more: string): Promise<void> {
    const { port } = this.#provider.address() as AddressInfo;
    const model = `base_url = "http://127.0.0.1:${String(port)}/v1"\nname = "scripted"\ncontext_tokens = 8192\noutput_tokens = 512`;
    await writeFile(this.config, `declared.model_revision = "r1"\n[model]\n${model}\nusd_per_million_input = 1\nusd_per_million_output = 2\n${more}`);
  }

  /** Makes evidence as an operator would. */
  async qualify(): Promise<void> {
    const run = async (line: string) => promisify(execFile)(binary, line.split(" "), { cwd: this.directory, env: {} });
    this.latency = 250;
    await run("evaluate --gateway gateway.toml --out trials --yes");
    await run("qualification build trials --out evidence.json");
    this.calls = this.latency = 0;
  }

  /** Calls get no answer until the function that this returns is called. */
  hold(): () => void {
    let release = (): void => undefined;
    this.#gate = new Promise((resolve) => (release = resolve));
    return release;
  }

  async remove(): Promise<void> {
    this.#provider.close().closeAllConnections();
    await rm(this.directory, { recursive: true });
  }
}
