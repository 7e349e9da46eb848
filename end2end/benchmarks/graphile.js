// Prints Graphile Worker's durable writes a second: each job that does nothing is fetched, then completed.
// Usage: node graphile.js URL, of a throwaway PostgreSQL.
import { Logger, run, runMigrations } from "graphile-worker";
import { Pool } from "pg";

const timed = 10_000;
const pgPool = new Pool({ connectionString: process.argv[2], max: 16 });
pgPool.on("error", console.error).on("connect", (client) => client.on("error", console.error));
const options = { pgPool, logger: new Logger(() => () => undefined) };

await runMigrations(options);
await pgPool.query("SELECT count(graphile_worker.add_job('nothing')) FROM generate_series(1, $1)", [2 * timed]);
await pgPool.query("ANALYZE");

/** @type {number[]} */
const moments = [];
/** @type {() => void} */
let enough = () => undefined;
const done = new Promise((resolve) => (enough = () => { resolve(undefined); }));
const nothing = () => {
  if (moments.push(performance.now()) > timed) enough();
};
const runner = await run({ ...options, concurrency: 64, taskList: { nothing } });
await done;
await runner.stop();
await pgPool.end();
console.log(Math.round((2 * timed * 1000) / ((moments[timed] ?? NaN) - (moments[0] ?? NaN))));
