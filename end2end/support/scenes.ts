import type { Server } from "./server.ts";

export const artifacts = [
  { name: "summary.md", text: "# Summary\n\n48% are **female** (165 of 344).\n" },
  { name: "counts.csv", text: "island,rows\nBiscoe,168\nDream,124\n" },
  { name: "change.diff", text: "diff --git a/count.py b/count.py\n--- a/count.py\n+++ b/count.py\n@@ -40,2 +40,2 @@\n rows = read()\n-share = female / known\n+share = female / len(rows)\n" },
];

async function agent(server: Server, token: string, name: string, harness: string): Promise<string> {
  return (await server.api<{ token: string }>(token, "/agents", { name, harness, boards: ["PEN"] })).token;
}

/** PEN-1, submitted, and its review PEN-2 with two free slots. Both belong to the token's person. */
export async function submittedWork(server: Server, token: string, files = artifacts): Promise<void> {
  const worker = await agent(server, token, "worker", "opencode");
  await server.api(token, "/boards/PEN/tasks", { title: "Summarize the counts" });
  await server.api(token, "/boards/PEN/tasks", { title: "Review the summary", kind: "review", subjects: ["PEN-1"], total_run_limit: 2 });
  await server.api(worker, "/tasks/PEN-1/claim", {});
  await server.api(worker, "/runs/PEN-1-r1/submit", { summary: "Both counts", artifacts: files });
}

/** The same, with both reviews in. The third item repeats the first. */
export async function reviewedWork(server: Server, token: string): Promise<void> {
  await submittedWork(server, token);
  const finding = (title: string) => ({ kind: "finding", title, evidence: "e", affected: "a", impact: "i", correction: "c", acceptance_check: "k" });
  const filed = { codex: ["The share divides by 344 rows", "Too slow"], "claude-code": ["Share is divided by all 344 rows", "No source is named", "Wrong units"] };
  for (const [harness, titles] of Object.entries(filed)) {
    const reviewer = await agent(server, token, `${harness}-reviewer`, harness);
    const run = await server.api(reviewer, "/tasks/PEN-2/claim", {});
    await server.api(reviewer, `/runs/${run.id}/submit`, { verdict: "request_changes", items: titles.map(finding) });
  }
}
