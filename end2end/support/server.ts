import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

export const binary = process.env.COUNTERSIGN_BINARY ?? join(import.meta.dirname, "../../target/debug/countersign");

/** The real binary, on an empty data directory and a free port. */
export class Server {
  url = "";
  /** The one-time link that it printed for the first operator. */
  setUpLink = "";
  #process?: ChildProcess;

  private constructor(
    private readonly data: string,
    private readonly env: Record<string, string>,
  ) {}

  static async start(env: Record<string, string>): Promise<Server> {
    const server = new Server(await mkdtemp(join(tmpdir(), "countersign-")), env);
    server.setUpLink = await server.#serve("127.0.0.1:0", /http\S+\/join\/\w+/);
    server.url = new URL(server.setUpLink).origin;
    return server;
  }

  async stop(): Promise<void> {
    if (this.#process?.kill()) await once(this.#process, "exit");
  }

  async startAgain(): Promise<void> {
    await this.#serve(new URL(this.url).host, /is running/);
  }

  async remove(): Promise<void> {
    await this.stop();
    await rm(this.data, { recursive: true });
  }

  async tokenOf(operator: string): Promise<string> {
    const { stdout } = await promisify(execFile)(binary, ["admin", "add-operator", operator, "--json", "--data", this.data], { env: {} });
    return (JSON.parse(stdout) as { token: string }).token;
  }

  /** Calls the HTTP API, as an agent would. */
  async api<T = { id: string }>(token: string, path: string, body?: object, method = body ? "POST" : "GET"): Promise<T> {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${this.url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return (await response.json()) as T;
  }

  async #serve(listen: string, ready: RegExp): Promise<string> {
    // No variable of the developer's may point this at a real database.
    const child = spawn(binary, ["serve", "--data", this.data, "--listen", listen], { env: this.env, stdio: ["ignore", "pipe", "inherit"] });
    this.#process = child;
    for await (const line of createInterface(child.stdout)) {
      const match = ready.exec(line);
      if (match) return match[0];
    }
    throw new Error("the server ended before it was ready");
  }
}
