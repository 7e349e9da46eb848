import { expect, test } from "../support/fixtures.ts";

test("two analyses, a summary and two independent reviews, with nobody reloading", async ({ server, operator, member, agent }) => {
  const [owner, first, second] = [await member("owner"), await member("reviewer-1"), await member("reviewer-2")];
  const [codex, claude] = [await agent("worker-1", "Codex"), await agent("worker-2", "Claude Code")];
  await operator.open("/boards/PEN");
  const people = [owner, first, second, operator];
  const loads = people.map((person) => person.loads);
  const toBoard = () => owner.follow("Board", "Penguins");

  await test.step("the owner publishes, and the others see it", async () => {
    for (const Title of ["Count rows by island", "Count rows by species"]) {
      await owner.press("New task");
      await owner.publish({ Title, Checks: "The counts sum to 344\nThe data is the local file" });
      await toBoard();
    }
    await owner.press("New task");
    await owner.publish({ Title: "Summarize both counts", "Depends on": "pen-1, PEN-2" });
    await owner.press("Ask for a review");
    await owner.publish({ Title: "Review the summary" });
    await toBoard();
    await expect(first.card("Ready", "Count rows by island")).toBeVisible();
    await expect(operator.card("Waiting", "Summarize both counts")).toContainText("Needs PEN-1 and PEN-2 closed");
    await expect(second.card("Waiting", "Review the summary")).toContainText("Needs PEN-3 submitted");
  });

  await test.step("two agents work at once, and the owner verifies each", async () => {
    const runs = [await server.api(codex, "/boards/PEN/claim", {}), await server.api(claude, "/boards/PEN/claim", {})] as const;
    await server.api(codex, `/runs/${runs[0].id}/checkpoint`, { note: "Read 344 rows" });
    await expect(owner.card("Running", "by island")).toContainText(/worker-1 codex.*Read 344 rows.*Lease: 1[45] min left/);
    await expect(owner.card("Running", "by species")).toContainText("worker-2 claude-code");
    await server.api(codex, `/runs/${runs[0].id}/submit`, { summary: "168 + 124 + 52" });
    await server.api(claude, `/runs/${runs[1].id}/submit`, { summary: "152 + 68 + 124" });
    for (const title of ["Count rows by island", "Count rows by species"]) {
      await expect(operator.card("Waiting", "Summarize both counts")).toBeVisible();
      await expect(owner.card("Submitted", title)).toContainText("Verify 2 checks");
      await owner.follow(title);
      await owner.close("Close task");
      await toBoard();
    }
    await expect(operator.card("Ready", "Summarize both counts")).toBeVisible();
    const run = await server.api(codex, "/tasks/PEN-3/claim", {});
    const artifacts = [{ name: "summary.md", text: "# Summary\n48% are female (165 of 344).\n" }];
    await server.api(codex, `/runs/${run.id}/submit`, { summary: "Both counts, and the shares", artifacts });
    await expect(owner.card("Submitted", "Summarize both counts")).toContainText("In review");
  });

  await test.step("two reviewers file items, blind to each other", async () => {
    for (const person of people) await person.follow("Review the summary");
    await expect(owner.page.getByText("The rule not_owner bars you")).toBeVisible();
    await first.startReview();
    await expect(second.page.getByRole("region", { name: "Reviewers" })).toContainText("reviewer-1");
    await second.startReview();
    await expect(second.page.getByRole("region", { name: "summary.md" })).toContainText("48% are female");

    await second.addItem(1, { title: "Missing sex is counted as male" });
    await first.addItem(1, { title: "Wrong denominator" });
    await first.addItem(2, { title: "Years were not checked", kind: "Gap" });
    await first.submitReview("Request changes");
    await expect(owner.item("Wrong denominator")).toBeVisible();
    await expect(second.header).toContainText("1 of 2 in");
    expect(await second.page.content()).not.toContain("Wrong denominator");

    await second.addItem(2, { title: "Free a slot sooner", area: "Leases" });
    await second.addItem(3, { title: "Cite the data", kind: "Note" });
    await second.submitReview("Request changes");
    await expect(first.item("Missing sex is counted as male")).toBeVisible();
    await expect(operator.header).toContainText("2 of 2 in · different harnesses");
  });

  await test.step("the owner gives every item a disposition", async () => {
    await owner.decide("Wrong denominator", "Fix now", "Divide by 333");
    await owner.decide("Missing sex is counted as male", "Reject", "The same division", async () => {
      await owner.field("Duplicate").check();
      await owner.field("Same root cause as").selectOption({ label: "Wrong denominator (reviewer-1)" });
    });
    await owner.decide("Years were not checked", "Track", "", () => owner.fill({ "Done when": "Each year is counted" }));
    await owner.decide("Cite the data", "Accept", "The checkpoints name it");
    await owner.decide("Free a slot sooner", "Track", "Worth trying");
    await expect(first.item("Years were not checked")).toContainText("Tracked as PEN-5");

    await owner.item("Wrong denominator").locator("a.top").click();
    await owner.field("It passed").check();
    await owner.fill({ "What the recheck showed": "165 of 333 is 49.5%" });
    await owner.press("Record recheck");
    await expect(owner.page.getByRole("region", { name: "Before this can close" })).toHaveText(/submitted.An operator must approve 1 protocol change.$/);
    await expect(owner.page.getByRole("button", { name: "Close review" })).toBeDisabled();
    await expect(owner.page.getByRole("button", { name: "Approve" })).toHaveCount(0);
  });

  await test.step("the operator approves, and everything closes in order", async () => {
    await expect(operator.item("Free a slot sooner")).toContainText("Changes leases: waits for an operator");
    await operator.item("Free a slot sooner").locator("a.top").click();
    await operator.press("Approve");
    await expect(owner.page.getByRole("region", { name: "Items" })).toContainText("5 of 5 settled");
    await owner.close("Close review");
    await expect(second.header).toContainText("Closed");

    await first.follow("Board", "Penguins");
    await owner.follow("PEN-3 Summarize both counts", "Summarize both counts");
    await owner.close("Close task");
    await expect(first.page.getByRole("region", { name: "Closed" }).locator(".id")).toHaveText(["PEN-3", "PEN-4", "PEN-2", "PEN-1"]);
    await first.follow("Activity");
    await expect(first.page.getByText("operator approved a decision in PEN-4")).toBeVisible();
  });

  expect(people.map((person) => person.loads)).toEqual(loads);
});
