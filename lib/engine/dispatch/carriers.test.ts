import { expect, test } from "vitest";
import { ANN } from "@/test/support/provider";
import { worldForTest } from "@/test/support/world";

const headers = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`X-H${index}`, "1"]));
const file = (filename, contentType?) => ({ attachments: [{ filename, contentType, content: "eA==" }] });
const worldOf = (...types) =>
  worldForTest({
    fakes: Object.fromEntries(types.map((type) => [type, { type }])),
    settings: { streams: { shipment: { providers: types } } },
  });
const routeOf = async (world, { id }) =>
  (await world.message(id)).attempts.map(({ provider, outcome }) => `${provider} ${outcome}`);

test.each([
  [
    "ses",
    [
      { headers: headers(16) },
      { headers: { date: "today" } },
      { headers: { "Message-ID": "<1@example.com>" } },
      file("setup.CMD"),
    ],
    [{ headers: headers(15) }, file("data.txt", "text/csv")],
  ],
  [
    "resend",
    [file("data.txt", "text/csv"), file("label.png", "application/PDF; x=y"), file("run.js")],
    [
      file("label.PDF", "application/pdf"),
      file("a.jpeg", "image/jpeg"),
      file("label.pdf", "application/octet-stream"),
      file("README", "text/plain"),
      file("a.csv"),
    ],
  ],
])(
  "what %s cannot carry goes through the next provider, and is a 422 only where there is none",
  async (type, unfit, fit) => {
    const world = await worldOf(type, "postmark");
    const messages = [];
    for (const fields of [...unfit, ...fit]) messages.push(await world.send(ANN, fields));
    await world.drain();
    expect(await Promise.all(messages.map((message) => routeOf(world, message)))).toEqual([
      ...unfit.map(() => ["postmark accepted"]),
      ...fit.map(() => [`${type} accepted`]),
    ]);
    for (const fields of unfit) {
      await expect(world.send(ANN, { ...fields, stream: "verification" })).rejects.toThrow(
        `"field":"${Object.keys(fields)[0]}"`,
      );
    }
  },
);

test("such mail still fails over, and never to the provider that cannot carry it", async () => {
  const world = await worldOf("postmark", "ses", "sendgrid");
  world.fakes.postmark.respond(() => ({ kind: "account" }));
  const message = await world.send(ANN, { headers: headers(16) });
  await world.drain();
  expect(await routeOf(world, message)).toEqual(["postmark account", "sendgrid accepted"]);
  expect(world.fakes.ses.requests).toEqual([]);
});

test("mail that was queued for such a provider is passed on, or goes to review with the reason", async () => {
  const world = await worldOf("resend", "postmark");
  const [passed, stuck] = [
    await world.send(ANN, file("a.txt", "text/csv")),
    await world.send(ANN, file("b.txt", "text/csv")),
  ];
  // As if the settings had changed since. The second is in a stream that has Resend alone.
  await world.rows("update deliveries set route = 'usual', route_provider = null");
  await world.rows(`update deliveries set stream = 'verification' where id = '${stuck.id}'`);
  await world.drain();
  expect(await routeOf(world, passed)).toEqual(["resend invalid_request", "postmark accepted"]);
  expect(await world.message(stuck.id)).toMatchObject({
    reason: "invalid_request",
    attempts: [{ body: expect.stringContaining("Resend drops a mail with a .txt file of type text/csv") }],
  });
  expect(world.fakes.resend.requests).toEqual([]);
});
