import { test } from "../support/fixtures.ts";

test("what a browser waits for", async ({ server, operator, token, visitor }) => {
  for (let batch = 0; batch < 5; batch++) {
    await server.api(token, "/boards/PEN/tasks/batch", { tasks: Array.from({ length: 1000 }, (_, index) => ({ title: `Count shard ${String(index)}` })) });
  }
  await operator.open("/boards/PEN");
  const report = async (name: string, change: (text: string) => Promise<unknown>) => {
    const times = [];
    for (let sample = 0; sample < 21; sample++) {
      const text = `Sample ${name.length.toString()}-${String(sample)}.`;
      const watch = `window.seen = new Promise((done) => {
        const look = () => document.body.textContent.includes("${text}") ? done(Date.now()) : requestAnimationFrame(look);
        look();
      }); new Promise((rested) => setTimeout(rested, 500))`;
      await operator.page.evaluate(watch);
      const sent = Date.now();
      await change(text);
      times.push((await operator.page.evaluate<number>("window.seen")) - sent);
    }
    times.sort((one, other) => one - other);
    console.log(`${name}, from the request to the screen: median ${String(times[10])} ms, slowest ${String(times[20])} ms`);
  };
  await server.api(token, "/tasks/PEN-1/claim", {});
  await report("A checkpoint", (note) => server.api(token, "/runs/PEN-1-r1/checkpoint", { note }));
  await report("A new card in a full column", (title) => server.api(token, "/boards/PEN/tasks", { title, priority: 1 }));

  const newcomer = await visitor("newcomer");
  for (const visit of ["first", "second"]) {
    await newcomer.open("/sign-in");
    const bytes = await newcomer.page.evaluate<number>("performance.getEntriesByType('resource').find(({ name }) => name.endsWith('.wasm')).transferSize");
    console.log(`The WASM bundle, on the ${visit} visit: ${String(Math.round(bytes / 1000))} KB`);
  }
});
