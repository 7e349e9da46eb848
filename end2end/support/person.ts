import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";

export const password = "a long enough password";

export interface Finding {
  title: string;
  kind?: "Finding" | "Note" | "Gap";
  area?: string;
}

/** Someone at a browser of their own. The methods are things that they do with the pages. */
export class Person {
  /** How often the browser has loaded a whole document. */
  loads = 0;

  constructor(
    readonly page: Page,
    readonly name: string,
    private readonly scripted: boolean,
  ) {
    page.on("load", () => this.loads++);
  }

  async open(address: string): Promise<void> {
    await this.page.goto(address);
    await this.ready();
  }

  async ready(): Promise<void> {
    if (this.scripted) await expect(this.page.locator("[data-hydrated]")).toBeVisible();
  }

  /** What axe finds against WCAG 2.2 AA on the page as it stands. */
  async violations(): Promise<string[]> {
    const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
    const { violations } = await new AxeBuilder({ page: this.page }).withTags(tags).analyze();
    return violations.map(({ id, nodes }) => `${this.page.url()}: ${id}: ${nodes[0]?.html ?? ""}`);
  }

  async join(link: string): Promise<void> {
    await this.open(link);
    await this.fill({ Name: this.name, Password: password });
    await this.press("Create account");
    await expect(this.page.locator(".me")).toContainText(this.name);
  }

  field(label: string, within: Page | Locator = this.page): Locator {
    return within.getByLabel(label, { exact: true }).filter({ visible: true });
  }

  async fill(fields: Record<string, string>, within: Page | Locator = this.page): Promise<void> {
    for (const [label, text] of Object.entries(fields)) await this.field(label, within).fill(text);
  }

  /** Presses buttons and opens panels, one after another. */
  async press(...labels: string[]): Promise<void> {
    for (const label of labels) await this.page.locator("button, summary, a.button").getByText(label, { exact: true }).filter({ visible: true }).click();
  }

  async follow(link: string, heading = link): Promise<void> {
    await this.page.getByRole("link", { name: link, exact: true }).click();
    await expect(this.heading).toHaveText(heading);
  }

  get heading(): Locator {
    return this.page.getByRole("heading", { level: 1 });
  }

  get header(): Locator {
    return this.page.locator("main > header");
  }

  get toast(): Locator {
    return this.page.getByRole("alert");
  }

  card(column: string, title: string): Locator {
    return this.page.getByRole("region", { name: column, exact: true }).getByRole("listitem").filter({ hasText: title });
  }

  item(title: string): Locator {
    return this.page.locator(".item").filter({ has: this.page.locator(".top .title", { hasText: title }) });
  }

  /** The token or link that the last form gave. */
  async takeSecret(): Promise<string> {
    const secret = await this.toast.locator("code").innerText();
    if (this.scripted) await this.press("Dismiss");
    return secret;
  }

  async publish(fields: { Title: string } & Record<string, string>): Promise<void> {
    await this.fill(fields);
    await this.press("Publish");
    await expect(this.heading).toHaveText(fields.Title);
  }

  async startReview(): Promise<void> {
    for (const box of await this.page.getByRole("checkbox").all()) await box.check();
    await this.press("Start review");
    await expect(this.page.getByRole("heading", { name: "Your review" })).toBeVisible();
  }

  async addItem(number: number, finding: Finding): Promise<Locator> {
    await this.press("Add item");
    return this.fillItem(number, finding);
  }

  async fillItem(number: number, { title, kind = "Finding", area }: Finding): Promise<Locator> {
    const row = this.page.getByRole("group", { name: `Item ${String(number)}` });
    await row.getByRole("radio", { name: kind }).check();
    await this.fill({ Title: title, Evidence: `Evidence for: ${title}` }, row);
    if (kind === "Finding") {
      await this.fill({ Affects: "The share", Impact: "It misleads", "Smallest correction": "Divide by 333", "Acceptance check": "It says 49.5%" }, row);
    }
    if (area) {
      await row.getByText("Location and protocol areas").click();
      await this.field(area, row).check();
    }
    return row;
  }

  async submitReview(verdict: string): Promise<void> {
    await this.field(verdict).check();
    await this.press("Submit review…", "Yes, submit review");
  }

  async decide(title: string, decision: string, why: string, more?: () => Promise<void>): Promise<void> {
    await this.item(title).locator("a.top").click();
    await this.field(decision, this.item(title)).check();
    await more?.();
    await this.fill({ Why: why }, this.item(title));
    await this.press("Record decision");
    await expect(this.item(title).locator("a.top")).not.toContainText("To decide");
  }

  async close(label: "Close task" | "Close review"): Promise<void> {
    await this.page.locator("summary", { hasText: label }).click();
    for (const box of await this.header.getByRole("checkbox").all()) await box.check();
    await this.press("Yes, close it");
    await expect(this.header).toContainText("Closed");
  }
}
