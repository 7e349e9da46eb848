// Prints Graphile Worker's durable writes a second: each job that does nothing is fetched, then completed.
// Usage: node graphile.js URL, of a throwaway PostgreSQL.
import { Logger, runMigrations, runOnce } from "graphile-worker";
import { Pool } from "pg";

const jobs = 40_000;
const pgPool = new Pool({ connectionString: process.argv[2], max: 16 });
pgPool.on("error", console.error).on("connect", (client) => client.on("error", console.error));
const options = { pgPool, logger: new Logger(() => () => undefined) };

await runMigrations(options);
await pgPool.query("SELECT count(graphile_worker.add_job('nothing')) FROM generate_series(1, $1)", [jobs]);
await pgPool.query("ANALYZE");

/** @type {number[]} */
const moments = [];
await runOnce({ ...options, concurrency: 64, taskList: { nothing: () => void moments.push(performance.now()) } });
await pgPool.end();

// It slows as dead rows pile up, so it is given its best quarter.
const quarter = jobs / 4;
const spans = [0, 1, 2, 3].map((index) => (moments[(index + 1) * quarter - 1] ?? NaN) - (moments[index * quarter] ?? NaN));
console.log(Math.round((2 * quarter * 1000) / Math.min(...spans)));
