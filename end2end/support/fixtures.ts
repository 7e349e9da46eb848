import { test as base, expect, type BrowserContextOptions } from "@playwright/test";
import { Person } from "./person.ts";
import { Server } from "./server.ts";

interface Fixtures {
  /** The variables that the server starts with. */
  serverEnv: Record<string, string>;
  server: Server;
  /** Someone new, in a browser context of their own. The test fails on any error in their console. */
  visitor: (name: string, options?: BrowserContextOptions) => Promise<Person>;
  /** The first operator, on the empty board PEN. */
  operator: Person;
  /** A member of PEN, who has followed the operator's invitation. */
  member: (name: string, options?: BrowserContextOptions) => Promise<Person>;
  /** Registers an agent on PEN, and gives its token. */
  agent: (name: string, harness: string) => Promise<string>;
  /** The operator's token for the API. */
  token: string;
}

export const test = base.extend<Fixtures>({
  serverEnv: async ({}, use) => {
    await use({});
  },

  server: async ({ serverEnv }, use) => {
    const server = await Server.start(serverEnv);
    await use(server);
    await server.remove();
  },

  visitor: async ({ browser, server }, use) => {
    const errors: string[] = [];
    const people: Person[] = [];
    await use(async (name, options = {}) => {
      const page = await (await browser.newContext({ baseURL: server.url, ...options })).newPage();
      page.on("pageerror", (error) => errors.push(`${name}: ${error.message}`));
      page.on("console", (message) => {
        // The browser logs each refusal and each lost connection, and some tests are about those.
        const expected = /Failed to load resource.*(status of 4\d\d|net::)/.test(message.text());
        if (["error", "warning"].includes(message.type()) && !expected) errors.push(`${name}: ${message.text()}`);
      });
      const person = new Person(page, name, options.javaScriptEnabled ?? true);
      people.push(person);
      return person;
    });
    for (const { page } of people) await page.context().close();
    expect(errors).toEqual([]);
  },

  operator: async ({ server, visitor }, use) => {
    const operator = await visitor("operator");
    await operator.join(server.setUpLink);
    await operator.fill({ Name: "Penguins", Key: "pen" });
    await operator.press("Create board");
    await expect(operator.heading).toHaveText("Penguins");
    await use(operator);
  },

  member: async ({ operator, visitor }, use) => {
    await use(async (name, options) => {
      await operator.open("/settings");
      await operator.press("Invite a person", "Create invitation link");
      const person = await visitor(name, options);
      await person.join(await operator.takeSecret());
      return person;
    });
  },

  token: async ({ server, operator }, use) => {
    const token = await server.tokenOf(operator.name);
    await use(token);
  },

  agent: async ({ operator }, use) => {
    await use(async (name, harness) => {
      await operator.open("/fleet");
      await operator.fill({ Name: name, Harness: harness });
      await operator.press("Register agent");
      return operator.takeSecret();
    });
  },
});

export { expect };
