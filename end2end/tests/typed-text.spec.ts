import { expect, test } from "../support/fixtures.ts";
import { password, Person } from "../support/person.ts";

test("a refused form keeps what was typed, and so does a reload", async ({ operator }) => {
  await operator.press("New task");
  await operator.fill({ Brief: "A long brief\n\nwith </textarea> & more", "Depends on": "PEN-9" });
  await operator.press("Publish");
  await expect(operator.field("Title")).toBeFocused();
  await expect(operator.field("Title")).toHaveAccessibleDescription("This is required.");

  const saved = operator.page.waitForResponse("**/fn/keep_draft");
  await operator.fill({ Title: "Typed afterwards" });
  await saved;
  await operator.open(operator.page.url());
  await expect(operator.field("Title")).toHaveValue("Typed afterwards");
  await expect(operator.field("Brief")).toHaveValue("A long brief\n\nwith </textarea> & more");
  await operator.press("Publish");
  await expect(operator.field("Depends on")).toHaveAccessibleDescription(/PEN-9, which is not a task/);

  await operator.publish({ Title: "Published", "Depends on": "" });
  await operator.open("/boards/PEN/new");
  await expect(operator.field("Brief")).toBeEmpty();
});

test("a reload before the draft has reached the server loses nothing", async ({ operator }) => {
  await operator.press("New task");
  await operator.page.route("**/fn/keep_draft", () => undefined);
  await operator.fill({ Brief: "Typed just now" });
  await operator.open(operator.page.url());
  await expect(operator.field("Brief")).toHaveValue("Typed just now");
  await operator.publish({ Title: "Published" });
  await operator.open("/boards/PEN/new");
  await expect(operator.field("Brief")).toBeEmpty();
});

test("a live update and a lost run leave typed text where it was", async ({ server, operator, agent }) => {
  const owner = await agent("owner", "codex");
  await server.api(owner, "/boards/PEN/tasks", { title: "Count" });
  await operator.open("/tasks/PEN-1");
  await operator.press("Take this task");
  await operator.field("Summary").pressSequentially("Half a");
  await server.api(owner, "/tasks/PEN-1/comments", { note: "Any news?" });
  await expect(operator.page.getByText("Any news?")).toBeVisible();
  await operator.page.keyboard.type(" thought");

  await server.api(owner, "/runs/PEN-1-r1/revoke", {});
  await operator.press("Take this task");
  await expect(operator.field("Summary")).toHaveValue("Half a thought");
});

test("an edit that meets another's is kept, and replaces it only on request", async ({ server, operator, agent }) => {
  const owner = await agent("owner", "codex");
  await server.api(owner, "/boards/PEN/tasks", { title: "Count", labels: ["one, two"] });
  await operator.open("/tasks/PEN-1/edit");
  await operator.fill({ Title: "My title" });
  await server.api(owner, "/tasks/PEN-1", { version: 1, title: "Their title" }, "PATCH");
  await operator.press("Save changes");
  await expect(operator.toast).toContainText("was edited meanwhile");
  await operator.open(operator.page.url());
  await operator.field("Replace version 2 with mine").check();
  await operator.press("Save changes");
  await expect(operator.heading).toHaveText("My title");
  expect(await server.api(owner, "/tasks/PEN-1")).toMatchObject({ version: 3, labels: ["one, two"] });
});

test("a page says when the server is gone, and catches up when it is back", async ({ server, operator, agent }) => {
  const owner = await agent("owner", "codex");
  await operator.open("/boards/PEN");
  await expect(operator.header).toContainText("Live");
  await server.stop();
  await expect(operator.header).toContainText("Offline");
  await server.startAgain();
  await server.api(owner, "/boards/PEN/tasks", { title: "Meanwhile" });
  await expect(operator.card("Ready", "Meanwhile")).toBeVisible();
  await expect(operator.header).toContainText("Live");
});

test("a review that is being written outlives its lease and a sign-out", async ({ server, operator, agent }) => {
  const owner = await agent("owner", "codex");
  await server.api(owner, "/boards/PEN/tasks", { title: "Review", kind: "review" });
  await operator.open("/tasks/PEN-1");
  await operator.startReview();
  await operator.addItem(1, { title: "Written slowly" });
  await server.api(owner, "/tasks/PEN-1", { version: 1, lease_seconds: 2 }, "PATCH");
  await server.api(owner, "/runs/PEN-1-r1/revoke", {});
  await operator.startReview();
  await expect.poll(async () => server.api(owner, "/runs/PEN-1-r2")).toMatchObject({ state: "expired" });
  await server.api(owner, "/tasks/PEN-1", { version: 2, lease_seconds: null }, "PATCH");
  await operator.startReview();
  await expect(operator.field("Title")).toHaveValue("Written slowly");

  const other = new Person(await operator.page.context().newPage(), operator.name, true);
  await other.open("/inbox");
  await other.press("Sign out");
  await expect(operator.header).toContainText("Signed out");
  await operator.fill({ Summary: "Typed while signed out" });
  await operator.submitReview("Request changes");
  await expect(operator.toast).toContainText("signed out");
  await other.fill({ Name: operator.name, Password: password });
  await other.press("Sign in");
  await expect(other.heading).toHaveText("Penguins");
  await operator.press("Yes, submit review");
  await expect(operator.item("Written slowly")).toBeVisible();
  expect(await server.api(owner, "/runs/PEN-1-r3")).toMatchObject({ summary: "Typed while signed out" });
});
