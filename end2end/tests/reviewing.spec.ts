import { expect, test } from "../support/fixtures.ts";
import { reviewedWork, submittedWork } from "../support/scenes.ts";

test("from an invitation link to three submitted findings, on a phone", async ({ server, operator, token, visitor }) => {
  await submittedWork(server, token);
  await operator.open("/tasks/PEN-2");
  await operator.press("Invite a reviewer");
  const guest = await visitor("guest", { viewport: { width: 390, height: 844 }, hasTouch: true });
  await guest.join(await operator.takeSecret());
  await guest.press("Start review");

  await expect(guest.page.getByRole("cell", { name: "Biscoe" })).toBeVisible();
  await expect(guest.page.getByRole("strong").filter({ hasText: "female" })).toBeVisible();
  expect(await guest.violations()).toEqual([]);
  await guest.page.locator(".added [data-line='41']").click();
  await expect(guest.field("File")).toHaveValue("count.py");
  await guest.fillItem(1, { title: "Wrong denominator" });
  await guest.addItem(2, { title: "Torgersen is missing" });
  await guest.addItem(3, { title: "No source" });
  await guest.press("Preview");
  await expect(guest.page.getByRole("region", { name: "Preview" })).toContainText("count.py, line 41");
  expect(await guest.violations()).toEqual([]);
  expect(await guest.page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  await guest.submitReview("Request changes");

  await expect(operator.page.locator(".item")).toHaveCount(3);
  expect(await server.api(token, "/items/PEN-2-r1-i1")).toMatchObject({ reviewer: "guest", location: { path: "count.py", line: 41 } });
});

test("the last line of a large diff can be picked, also after a live update", async ({ server, operator, token }) => {
  const lines = Array.from({ length: 5000 }, (_, index) => `+島 = count(${String(index + 1)})  # rows by island\n`);
  await submittedWork(server, token, [{ name: "change.diff", text: `--- /dev/null\n+++ b/count.py\n@@ -0,0 +1,5000 @@\n${lines.join("")}` }]);
  await operator.open("/tasks/PEN-2");
  await operator.press("Start review");
  const [start, last] = [operator.page.getByText("This is only its start."), operator.page.locator("[data-line='5000']")];
  await expect(start).toBeVisible();
  await expect(operator.page.locator(".added").last()).toContainText("# rows by island");
  await expect(last).toHaveCount(0);

  await operator.press("Show it all");
  await expect(start).toHaveCount(0);
  await server.api(token, "/tasks/PEN-1/comments", { note: "Mind the end" });
  await server.api(token, "/tasks/PEN-2/comments", { note: "Still there?" });
  await expect(operator.page.getByText("Still there?")).toBeVisible();
  await last.click();
  await expect(operator.field("Line")).toHaveValue("5000");
});

test("a whole review is decided from the keyboard, and then counted", async ({ server, operator, token }) => {
  await reviewedWork(server, token);
  const { keyboard } = operator.page;
  const open = operator.page.locator(".item.focus > a.top");
  await keyboard.press("Control+k");
  await keyboard.type("review summ");
  await expect(operator.page.getByRole("dialog").getByRole("option", { selected: true })).toHaveText("PEN-2 Review the summary");
  await keyboard.press("Enter");

  const decide = async (title: string, key: string, why: string) => {
    await expect(open).toContainText(title);
    await keyboard.press(key);
    await keyboard.type(why);
    await keyboard.press("Control+Enter");
  };
  await decide("The share divides", "a", "The summary says so");
  await decide("Too slow", "t", "");
  await expect(operator.page.getByText("Likely the same as")).toBeVisible();
  await keyboard.press("m");
  await decide("No source is named", "a", "It is in the checkpoints");
  await expect(open).toContainText("Wrong units");
  for (const key of ["r", "ArrowRight", "Tab"]) await keyboard.press(key);
  await keyboard.type("They are grams");
  await keyboard.press("Control+Enter");
  await expect(operator.page.getByRole("region", { name: "Items" })).toContainText("5 of 5 settled");
  for (const key of ["c", "Enter"]) await keyboard.press(key);
  await expect(operator.header).toContainText("Closed");

  for (const key of "gr") await keyboard.press(key);
  await expect(operator.page.locator(".tiles")).toContainText("4 of 5 settled findings");
  await expect(operator.page.locator(".tiles")).toContainText("1 of 3 upheld root causes");
  for (const key of "gg") await keyboard.press(key);
  await operator.page.locator("svg").getByRole("link", { name: /Summarize the counts/ }).click();
  await expect(operator.heading).toHaveText("Summarize the counts");
});
