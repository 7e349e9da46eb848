import { expect, test } from "../support/fixtures.ts";
import { reviewedWork } from "../support/scenes.ts";

const board = ["", "?q=summary", "/graph", "/reviews", "/activity", "/new", "/new-analysis"].map((page) => `/boards/PEN${page}`);
const others = ["/inbox", "/fleet", "/gateway", "/settings", "/new-board", "/tasks/PEN-1", "/tasks/PEN-2", "/tasks/PEN-1/edit", "/sign-in"];

for (const [theme, width] of [["light", 1440], ["dark", 390]] as const) {
  test(`every page meets WCAG 2.2 AA, ${theme} at ${String(width)} pixels`, async ({ server, operator, token }) => {
    await operator.page.emulateMedia({ colorScheme: theme });
    await operator.page.setViewportSize({ width, height: 900 });
    const faults = await operator.violations();
    await reviewedWork(server, token);
    for (const path of [...board, ...others]) {
      await operator.open(path);
      faults.push(...(await operator.violations()));
      expect.soft(await operator.page.evaluate("document.documentElement.scrollWidth"), path).toBe(width);
    }
    await operator.open("/inbox");
    for (const key of ["?", "Control+k"]) {
      await operator.page.keyboard.press(key);
      await expect(operator.page.getByRole("dialog")).toBeVisible();
      faults.push(...(await operator.violations()));
      await operator.page.keyboard.press("Escape");
    }
    expect(faults).toEqual([]);
  });
}
