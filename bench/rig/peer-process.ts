import { setTimeout as sleep } from "node:timers/promises";
import { Logger, run } from "graphile-worker";
import { Pool } from "undici";

// The peer: a job queue with its batching on, doing the same work. It stores the attempt, calls, and stores the result.
// With PER_SECOND it spaces its calls evenly.

const gapMs = process.env.PER_SECOND ? 1000 / Number(process.env.PER_SECOND) : 0;
let nextAt = 0;
const provider = new Pool(process.env.PROVIDER_URL ?? "", { connections: 256 });

await run({
  connectionString: process.env.DATABASE_URL,
  concurrency: 256,
  maxPoolSize: 16,
  logger: new Logger(() => () => undefined),
  preset: { worker: { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
  taskList: {
    send: async (mail, { job, withPgClient }) => {
      const store = async (name: string, text: string, values: unknown[]): Promise<unknown> =>
        withPgClient((client) => client.query({ name, text, values: [job.id, job.attempts, ...values] }));
      nextAt = Math.max(nextAt + gapMs, performance.now());
      if (gapMs > 0) await sleep(nextAt - performance.now());
      await store("before", "insert into attempts (job_id, number) values ($1, $2)", []);
      const headers = { "content-type": "application/json", "idempotency-key": job.id };
      const { statusCode, body } = await provider.request({
        method: "POST",
        path: "/v1/email/send",
        headers,
        body: JSON.stringify(mail),
      });
      await store("after", "update attempts set status = $3, body = $4 where job_id = $1 and number = $2", [
        statusCode,
        await body.text(),
      ]);
    },
  },
});
console.log("peer started");
