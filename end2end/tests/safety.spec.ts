import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "../support/fixtures.ts";

const markup = `</textarea></script></title>"'><img src=x onerror=alert(1) class=planted><script class=planted>alert(1)</script><!--`;

test("script in any text stays text, rendered by the server or by the browser", async ({ server, operator, agent }) => {
  const [worker, reviewer] = [await agent("worker", "a"), await agent("reviewer", "b")];
  const task = { title: markup, body: `${markup}\n\n[link](javascript:alert(1))`, labels: [markup], checks: [markup] };
  await server.api(worker, "/boards/PEN/tasks", { ...task, capabilities: [{ key: markup, description: markup }], total_run_limit: 2 });
  await server.api(worker, "/boards/PEN/tasks", { ...task, kind: "review" });
  await server.api(worker, "/tasks/PEN-1/comments", { note: markup });
  await server.api(worker, "/tasks/PEN-1/claim", { confirm: [markup] });
  await server.api(worker, "/runs/PEN-1-r1/checkpoint", { note: markup });
  const diff = `--- a/${markup}\n+++ b/${markup}\n@@ -1 +1 @@ ${markup}\n+${markup}\n`;
  const artifacts = Object.entries({ html: markup, md: markup, csv: `a;${markup}\nb;${markup}\n`, diff }).map(([kind, text]) => ({ name: `${markup}.${kind}`, text }));
  await server.api(worker, "/runs/PEN-1-r1/submit", { summary: markup, revision: markup, artifacts });
  await server.api(reviewer, "/tasks/PEN-2/claim", {});
  const item = { kind: "note", title: markup, evidence: markup, location: { path: markup } };
  await server.api(reviewer, "/runs/PEN-2-r1/submit", { verdict: "approve_with_notes", items: [item] });
  await server.api(worker, "/items/PEN-2-r1-i1/disposition", { action: "track", note: markup, follow_up: { title: markup, done_when: markup } });

  const planted = operator.page.locator(".planted, a[href^='javascript']");
  const search = `/boards/PEN?q=${encodeURIComponent(markup)}`;
  for (const path of ["/boards/PEN", search, "/boards/PEN/activity", "/boards/PEN/graph", "/boards/PEN/reviews", "/inbox", "/tasks/PEN-2", "/tasks/PEN-1"]) {
    await operator.open(path);
    await expect(operator.page.getByRole("main")).toContainText(markup);
    await expect(planted).toHaveCount(0);
  }
  await expect(operator.page).toHaveTitle(`${markup} · Countersign`);
  await operator.press("Edit");
  await expect(operator.field("Brief")).toHaveValue(task.body);
  await operator.open(operator.page.url());
  await expect(operator.field("Brief")).toHaveValue(task.body);
  await operator.follow("PEN-1", markup);
  await expect(planted).toHaveCount(0);

  await operator.page.getByRole("link", { name: "Open as plain text" }).first().click();
  await expect(operator.page.locator("body")).toHaveText(markup);
});

test("a form on another site can't act as a signed-in person", async ({ server, operator }) => {
  // Another port of the same host: the one other site that does get the cookie sent.
  const form = `<form method=post action="${server.url}/fn/create_task"><input name="form[_target]" value=PEN><input name="form[title]" value=Forged><button>Go</button></form>`;
  const other = createServer((_, response) => response.setHeader("content-type", "text/html").end(form)).listen(0, "127.0.0.1");
  await once(other, "listening");
  await operator.page.goto(`http://127.0.0.1:${String((other.address() as AddressInfo).port)}`);
  const answer = operator.page.waitForResponse("**/fn/create_task");
  await operator.press("Go");
  expect((await answer).status()).toBe(403);
  other.close();
  await operator.open("/boards/PEN");
  await expect(operator.page.getByText("No tasks yet")).toBeVisible();
});
