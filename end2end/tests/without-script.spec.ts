import { expect, test } from "../support/fixtures.ts";
import { password } from "../support/person.ts";

const plain = { javaScriptEnabled: false };

test("work is done, reviewed and dispositioned with JavaScript off", async ({ member }) => {
  const [owner, reviewer] = [await member("owner", plain), await member("reviewer", plain)];
  await owner.press("New task");
  await owner.publish({ Title: "Summarize" });
  await owner.press("Take this task");
  await owner.fill({ Summary: "Done" });
  await owner.press("Add file");
  await owner.fill({ "File name": "summary.md", Text: "\n48% are female" });
  await owner.press("Submit work", "Ask for a review");
  await owner.field("Another kind of review").check();
  await owner.publish({ Title: "Review the summary" });

  await reviewer.open("/tasks/PEN-2");
  await reviewer.startReview();
  await expect(reviewer.page.getByRole("region", { name: "summary.md" }).locator("tr:has([data-line='2'])")).toHaveText("48% are female");
  await reviewer.addItem(1, { title: "Second thoughts" });
  await reviewer.fill({ Impact: "" }, await reviewer.addItem(2, { title: "Wrong denominator" }));
  await reviewer.press("Remove item 1");
  await reviewer.submitReview("Request changes");

  await expect(reviewer.toast).toContainText("Item 1: impact is required for a finding");
  await expect(reviewer.field("Impact")).toHaveAttribute("aria-invalid", "true");
  await expect(reviewer.field("Evidence")).toHaveValue("Evidence for: Wrong denominator");
  await expect(reviewer.field("Request changes")).toBeChecked();
  await reviewer.fill({ Impact: "It misleads" });
  await reviewer.submitReview("Request changes");
  await expect(reviewer.toast).toHaveText("Your review is submitted.");

  await owner.open("/tasks/PEN-2");
  await owner.decide("Wrong denominator", "Accept", "It is a draft figure");
  await expect(owner.item("Wrong denominator")).toContainText("Accepted");
  await owner.close("Close review");
  await owner.open("/tasks/PEN-1");
  await owner.close("Close task");
});

test("signing in keeps the name and returns to the page, with JavaScript off", async ({ member }) => {
  const person = await member("member", plain);
  await person.press("Sign out");
  await person.open("/boards/PEN/activity");
  await person.fill({ Name: "member", Password: "not the password" });
  await person.press("Sign in");
  await expect(person.toast).toContainText("don't match");
  await expect(person.field("Name")).toHaveValue("member");
  await person.fill({ Password: password });
  await person.press("Sign in");
  await expect(person.heading).toHaveText("Activity");
});
