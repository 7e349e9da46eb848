import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, test } from "../support/fixtures.ts";
import { binary } from "../support/server.ts";

const transports = {
  "streamable HTTP": (url: string, token: string) =>
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers: { authorization: `Bearer ${token}` } } }),
  stdio: (url: string, token: string) => new StdioClientTransport({ command: binary, args: ["mcp"], env: { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token } }),
};

for (const [name, transport] of Object.entries(transports)) {
  test(`the makers' MCP client works over ${name}, and the Fleet page shows its agent`, async ({ server, agent, operator }) => {
    const client = new Client({ name: "test", version: "1" });
    await client.connect(transport(server.url, await agent("worker", "Codex")));
    const call = async (tool: string, input: Record<string, unknown>) => JSON.stringify(await client.callTool({ name: tool, arguments: input }));
    expect(client.getInstructions()).toContain("harness:distinct");
    expect((await client.listTools()).tools.map((tool) => tool.name)).toContain("claim");

    await call("publish", { board: "PEN", tasks: [{ title: "Count" }, { title: "Count again" }] });
    expect(await call("claim", { task: "PEN-1" })).toContain("PEN-1-r1");
    const row = operator.page.getByRole("listitem").filter({ hasText: "worker" });
    await expect(row).toContainText("Running PEN-1");
    await expect(row).toContainText("Seen just now");
    await operator.press("Drain");
    await expect(row).toContainText("Draining");
    expect(await call("claim", { task: "PEN-2" })).toMatch(/You are draining.*"isError":true/);
    expect(await call("submit", { run: "PEN-1-r1", summary: "Done" })).toContain("submitted");
    await client.close();
  });
}
