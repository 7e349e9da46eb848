import { text } from "node:stream/consumers";
import { expect, test } from "../support/fixtures.ts";
import type { Person } from "../support/person.ts";
import { submittedWork } from "../support/scenes.ts";

const file = (name: string, content: string) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) });

async function download(person: Person, link: string): Promise<string> {
  const started = person.page.waitForEvent("download");
  await person.page.getByRole("link", { name: link, exact: true }).click();
  return text(await (await started).createReadStream());
}

test("a backlog is previewed, imported and exported", async ({ operator }) => {
  await operator.open("/settings");
  await operator.press("Import");
  await operator.field("File of tasks").setInputFiles(file("tasks.csv", "ID;Title;Blocked by\nA-1;\"=Count\nA-2"));
  await operator.press("Preview");
  await expect(operator.toast).toContainText("line 2");
  await operator.field("File of tasks").setInputFiles(file("tasks.csv", "ID;Title;Blocked by\nA-1;=Count;\nA-2;Sum;A-1, A-9\n"));
  await operator.press("Preview");
  await expect(operator.toast).toContainText(/would import 2 tasks.*A-2 \(line 3\) on A-9/s);
  await operator.press("Import tasks");
  await expect(operator.toast).toContainText("Imported 2 tasks");
  await operator.press("Dismiss", "Export");
  expect(await download(operator, "Tasks, as CSV")).toContain(`"PEN-1","'=Count"`);
  expect((await download(operator, "Download a backup")).length).toBeGreaterThan(500);
  await operator.open("/tasks/PEN-2");
  await expect(operator.page.getByRole("region", { name: "Imported" })).toContainText("from A-2");
});

test("a scanner's results are submitted as a review, which is exported", async ({ server, operator, token }) => {
  await submittedWork(server, token);
  await operator.open("/tasks/PEN-2");
  await operator.startReview();
  await operator.press("Or submit a scanner's results");
  const log = { version: "2.1.0", runs: [{ tool: { driver: { name: "Scanner" } }, results: [{ message: { text: "Unused import" } }] }] };
  await operator.field("SARIF file").setInputFiles(file("scan.sarif", JSON.stringify(log)));
  await operator.press("Count them");
  await expect(operator.toast).toContainText("would submit 1 finding");
  await operator.press("Dismiss", "Submit results…", "Yes, submit results");
  await operator.decide("Unused import", "Accept", "It registers a plugin");
  expect(await download(operator, "SARIF")).toContain("accept: It registers a plugin");
  expect(await download(operator, "Report")).toContain("operator decided to accept it");
});
