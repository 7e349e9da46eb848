import { chmod, readFile, rename, writeFile } from "node:fs/promises";
import { test as withoutGateway, expect } from "../support/fixtures.ts";
import { Gateway } from "../support/gateway.ts";
import type { Person } from "../support/person.ts";

const test = withoutGateway.extend<{ gateway: Gateway }>({
  gateway: async ({}, use) => {
    const gateway = await Gateway.start();
    await use(gateway);
    await gateway.remove();
  },
  serverEnv: async ({ gateway }, use) => {
    await use({ COUNTERSIGN_GATEWAY: gateway.config, COUNTERSIGN_REVIEW_QUALIFICATIONS: gateway.evidence });
  },
});

async function pickTable(person: Person, table: string): Promise<void> {
  await person.field("Data files").setInputFiles({ name: "wells.csv", mimeType: "text/csv", buffer: Buffer.from(table) });
}

async function createAnalysis(person: Person): Promise<void> {
  await person.open("/boards/PEN");
  await person.follow("New analysis");
  await person.fill({ Title: "Arsenic", Plan: "Report the share of tested wells: 18 of 120, or 15.0%." });
  await pickTable(person, "well,result\nA,positive\nB,negative\nC\n");
  await person.press("Create analysis");
  await expect(person.toast).toContainText("wells.csv: line 4");
  await pickTable(person, "well;result\r\nA;positive\r\nB;negative\r\n");
  await person.press("Create analysis");
  await expect(person.heading).toHaveText("Arsenic");
}

const specialists = (person: Person) => person.page.getByRole("region", { name: "Specialists" });

test("a sequential review is approved, paused, resumed, and goes on without a specialist", async ({ gateway, member }) => {
  const researcher = await member("researcher");
  await createAnalysis(researcher);
  await researcher.press("Preview Parallel Review");
  await expect(researcher.page.getByText("The evidence file is missing")).toBeVisible();
  await researcher.press("Review Analysis");
  await expect(specialists(researcher)).toContainText("wells.csv (its profile, not its rows)");
  expect(gateway.calls).toBe(0);

  const release = gateway.hold();
  gateway.failing = "statistics";
  await researcher.press("Approve these calls");
  await expect(specialists(researcher).getByRole("row", { name: "planner" })).toContainText("Running");
  await researcher.press("Pause");
  await expect(specialists(researcher)).toContainText("Paused");
  release();
  await expect(specialists(researcher).getByRole("row", { name: "planner" })).toContainText("1,000");
  expect(gateway.calls).toBe(1);
  await researcher.press("Resume");
  await expect(specialists(researcher)).toContainText("There is no result from statistics");
  await researcher.press("Go on without");
  await expect(researcher.item("The statistics specialist did not review this")).toBeVisible();
  await expect(researcher.item("Found wrong_denominator").first()).toContainText("Quote found");
});

test("a review needs no script", async ({ gateway, member }) => {
  const researcher = await member("researcher", { javaScriptEnabled: false });
  await createAnalysis(researcher);
  await researcher.press("Review Analysis", "Approve these calls");
  await expect.poll(() => gateway.calls).toBe(4);
});

test("evidence admits a parallel review, and the status page follows each change", async ({ gateway, operator }) => {
  test.slow();
  const status = async (saying: string): Promise<void> => {
    await operator.open("/gateway");
    await expect(operator.page.locator("main > .banner")).toContainText(saying);
  };
  await status("The evidence file is missing");
  await operator.press("Test connection");
  await expect(operator.toast).toContainText("scripted answered in");
  await gateway.qualify();
  await status("Parallel review is on. 4 workers");
  await expect(operator.page.getByRole("img", { name: "outcome-leakage: latency" })).toBeVisible();

  await createAnalysis(operator);
  await operator.press("Preview Parallel Review");
  await expect(operator.page.getByText("4 at once")).toBeVisible();
  await operator.press("Consent to this plan");
  await expect(specialists(operator)).toContainText("operator consented to this");
  await rename(gateway.evidence, `${gateway.evidence}.away`);
  await operator.press("Approve these calls");
  await expect(specialists(operator)).toContainText("No call was made. The evidence file is missing");
  await rename(`${gateway.evidence}.away`, gateway.evidence);
  expect(gateway.calls).toBe(0);

  const release = gateway.hold();
  await operator.press("Preview Parallel Review", "Consent to this plan", "Approve these calls");
  await expect(specialists(operator).getByRole("row").filter({ hasText: "Running" })).toHaveCount(4);
  release();
  await expect(operator.header).toContainText("4 of 4 in");
  await status("Parallel review is on");
  await expect(operator.page.getByRole("region", { name: "Recent reviews" })).toContainText("parallel");

  await gateway.configure("options.temperature = 1");
  await status("The endpoint and model options changed since the trials");
  await expect(operator.page.getByRole("row", { name: "Endpoint and model options" })).toContainText("Changed");
  await gateway.configure("temperature = 1");
  await status("No review can run");
  await gateway.configure("");
  await writeFile(gateway.evidence, (await readFile(gateway.evidence, "utf8")).replace('"passed"', '"failed"'));
  await status("one of the newest trials failed a check");
  await chmod(gateway.evidence, 0o666);
  await status("can be written by its group or by others");
});

withoutGateway("without a gateway file the status page shows how to set one up", async ({ operator }) => {
  await operator.follow("Gateway");
  await expect(operator.page.getByRole("heading", { name: "No model is set up" })).toBeVisible();
  await expect(operator.page.getByRole("region", { name: "Evidence file" })).toContainText("None is named");
});
