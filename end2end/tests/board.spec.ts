import { expect, test } from "../support/fixtures.ts";

const tasks = (count: number) => Array.from({ length: count }, (_, index) => ({ title: `Count shard${String(index + 1)}`, labels: [index % 2 ? "even" : "odd"] }));

test("search, filters and a column's pages each have a URL", async ({ server, operator, token }) => {
  await server.api(token, "/boards/PEN/tasks/batch", { tasks: tasks(30) });
  await expect(operator.card("Ready", "Count")).toHaveCount(25);
  await operator.follow("More ready", "Penguins");
  await expect(operator.card("Ready", "Count")).toHaveCount(5);

  await operator.press("Filter");
  await operator.fill({ "Search tasks": "shard1", Label: "even" });
  await operator.press("Show tasks");
  await expect(operator.page).toHaveURL(/\?q=shard1&label=even$/);
  await operator.open(operator.page.url());
  await expect(operator.card("Results", "Count")).toHaveCount(5);
  await operator.follow("Remove the filter label: even", "Penguins");
  await expect(operator.card("Results", "Count")).toHaveCount(11);
});

test("pages without a board keep the last one, and a phone shows where you are", async ({ server, operator, token }) => {
  await server.api(token, "/boards", { key: "ANT", name: "Antarctica" });
  await operator.page.setViewportSize({ width: 390, height: 844 });
  await operator.open("/boards/PEN/graph");
  await operator.follow("Settings", "Settings");
  const navigation = operator.page.getByRole("navigation", { name: "Main" });
  await expect(navigation.getByRole("link", { name: "Graph" })).toHaveAttribute("href", "/boards/PEN/graph");
  await operator.open("/fleet");
  await expect(navigation.getByRole("link", { name: "Fleet" })).toBeInViewport({ ratio: 1 });
});

test("a drop is a command, and one that isn't allowed says why", async ({ server, operator, token }) => {
  await server.api(token, "/boards/PEN/tasks/batch", { tasks: [{ ref: "a", title: "First" }, { title: "Urgent", priority: 0 }, { title: "Later", depends_on: ["a"] }] });
  const column = (name: string) => operator.page.getByRole("region", { name, exact: true });
  const drag = (from: string, title: string, to: string) => operator.card(from, title).locator(".id").dragTo(column(to).getByRole("heading"));
  operator.page.on("dialog", (dialog) => void dialog.accept("Counted"));

  await drag("Waiting", "Later", "Running");
  await expect(operator.toast).toContainText("Needs PEN-1 closed");
  await operator.card("Ready", "First").locator(".id").dragTo(operator.card("Ready", "Urgent"));
  await expect(operator.card("Ready", "First")).toContainText("P0");
  await drag("Ready", "First", "Running");
  await drag("Running", "First", "Submitted");
  await drag("Submitted", "First", "Closed");
  await expect(operator.card("Ready", "Later")).toBeVisible();
  expect(await server.api(token, "/runs/PEN-1-r1")).toMatchObject({ summary: "Counted" });
});

test("several tasks take one command, and the ones that can't are named", async ({ server, operator, token }) => {
  await server.api(token, "/boards/PEN/tasks/batch", { tasks: [...tasks(2), { title: "Checked", checks: ["It sums"] }] });
  await expect(operator.card("Ready", "Checked")).toBeVisible();
  for (const key of "jxjxjx") await operator.page.keyboard.press(key);
  await operator.press("Close them…", "Yes, close them");
  await expect(operator.toast).toContainText("Done for 2 of 3, but not for PEN-3");
  await expect(operator.card("Closed", "Count")).toHaveCount(2);
});

test("your turn is counted across boards, and can be taken where it is listed", async ({ server, operator, token, agent }) => {
  const worker = await agent("worker", "codex");
  await server.api(token, "/boards", { key: "SEA", name: "Seals" });
  await server.api(token, "/agents/worker", { boards: ["PEN", "SEA"] }, "PATCH");
  await server.api(token, "/boards/SEA/tasks", { title: "Count seals" });
  await operator.open("/boards/PEN");
  await server.api(worker, "/tasks/SEA-1/claim", {});
  await server.api(worker, "/runs/SEA-1-r1/submit", { summary: "Twelve" });
  await expect(operator.page).toHaveTitle("(1) Penguins · Countersign");
  await operator.follow("Your turn 1", "Your turn");
  await operator.press("Close it…", "Yes, close it");
  await expect(operator.page).toHaveTitle("Your turn · Countersign");
});

test("ten tabs all stay usable", async ({ server, operator, token }) => {
  const tabs = [];
  for (let count = 0; count < 10; count++) {
    const tab = await operator.page.context().newPage();
    await tab.goto("/boards/PEN");
    await expect(tab.locator("[data-hydrated]")).toBeVisible();
    tabs.push(tab);
  }
  await server.api(token, "/boards/PEN/tasks", { title: "Seen everywhere" });
  for (const tab of tabs) await expect(tab.getByText("Seen everywhere")).toBeVisible();
  for (const tab of tabs) {
    await tab.getByText("Seen everywhere").click();
    await expect(tab.getByRole("heading", { level: 1 })).toHaveText("Seen everywhere");
  }
});
