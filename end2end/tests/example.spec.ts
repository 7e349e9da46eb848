import { AxeBuilder } from "@axe-core/playwright";
import { expect, test } from "../support/fixtures.ts";

test("the example plays until it is a person's turn, on pages that pass axe", async ({ operator }) => {
  await operator.press("Try the example");
  await expect(operator.card("Running", "Count rows by island")).toContainText("script-worker-1");
  await expect(operator.card("Submitted", "Review the summary")).toHaveText(/summary1 to approve/, { timeout: 90_000 });

  for (const colorScheme of ["light", "dark"] as const) {
    await operator.page.emulateMedia({ colorScheme });
    for (const path of ["/boards/PEN", "/boards/PEN/activity", "/boards/PEN/new", "/tasks/PEN-3", "/tasks/PEN-4", "/fleet", "/settings", "/inbox"]) {
      await operator.open(path);
      const { violations } = await new AxeBuilder({ page: operator.page }).withTags(["wcag2a", "wcag2aa", "wcag21aa", "wcag22aa"]).analyze();
      expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${path} ${colorScheme} ${id}: ${html}`))).toEqual([]);
    }
  }

  await operator.follow("PEN-4 Review the summary", "Review the summary");
  await expect(operator.item("Free a slot")).toContainText("waits for an operator");
  await operator.press("Approve");
  await operator.close("Close review");
});
