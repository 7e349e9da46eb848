import { expect, test } from "../support/fixtures.ts";

test("the example plays until it is a person's turn", async ({ operator }) => {
  await operator.press("Try the example");
  await expect(operator.card("Running", "Count rows by island")).toContainText("script-worker-1");
  await expect(operator.card("Submitted", "Review the summary")).toHaveText(/summary1 to approve/, { timeout: 90_000 });

  expect(await operator.violations()).toEqual([]);

  await operator.open("/inbox");
  await operator.follow("PEN-4 Review the summary", "Review the summary");
  await expect(operator.item("Free a slot")).toContainText("waits for an operator");
  await operator.press("Approve");
  await operator.close("Close review");
});
