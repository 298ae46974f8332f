import { expect, test, vi } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { listenForTest } from "@/test/support/listen";
import { API_KEY, worldForTest } from "@/test/support/world";
import { status } from "./status";

/** What the command prints, and its exit code. */
async function run(options, env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const printed = vi.spyOn(console, "log").mockImplementation(() => {});
  try {
    await status(options);
    return { output: printed.mock.calls.join("\n"), code: process.exitCode ?? 0 };
  } finally {
    printed.mockRestore();
    vi.unstubAllEnvs();
    process.exitCode = undefined;
  }
}

async function served() {
  const world = await worldForTest();
  return { world, env: { SENDLEDGER_URL: await listenForTest(world.fetch), SENDLEDGER_API_KEY: API_KEY } };
}

test("status gives the Overview's words and the backlog, and exits 1 only on a trouble", async () => {
  const { world, env } = await served();
  expect(await run({}, env)).toEqual({ output: "All is well.\n\nNo mail is waiting.", code: 0 });

  await world.post("/streams/shipment/pause");
  await world.sendMany(3);
  world.clock.advance(MINUTE);
  const { output, code } = await run({}, env);
  expect(output).toMatch(/^FAIL Mail for 3 people has been waiting .* paused the stream shipment/);
  expect(output).toMatch(
    /shipment: 3 waiting, the oldest for 60 s, because .* paused the stream shipment\. Nothing is moving\./,
  );
  expect(code).toBe(1);
  const { troubles, backlog } = JSON.parse((await run({ json: true }, env)).output);
  expect(troubles).toEqual((await world.get("/troubles")).body.items);
  expect(backlog).toContainEqual(expect.objectContaining({ stream: "shipment", waiting: 3 }));
});

test("status names a missing key, a wrong one, and a server that is not Sendledger", async () => {
  const { env } = await served();
  await expect(run({}, { ...env, SENDLEDGER_API_KEY: "" })).rejects.toThrow("SENDLEDGER_API_KEY must be set");
  await expect(run({}, { ...env, SENDLEDGER_API_KEY: "wrong" })).rejects.toThrow(/401.*Check SENDLEDGER_API_KEY/);
  const other = await listenForTest(() => new Response("<h1>Welcome</h1>"));
  await expect(run({}, { ...env, SENDLEDGER_URL: other })).rejects.toThrow("this is not Sendledger's API");
});
