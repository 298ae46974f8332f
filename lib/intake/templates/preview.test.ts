import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { createMessages } from "@/lib/intake/messages/create";
import { folderForTest } from "@/test/support/processes";
import { worldForTest } from "@/test/support/world";

function worldWith(html, options = {}) {
  const templates = folderForTest();
  mkdirSync(path.join(templates, "order"));
  writeFileSync(path.join(templates, "order/en.subject.liquid"), "Order");
  writeFileSync(path.join(templates, "order/en.html.liquid"), html);
  return worldForTest({ ...options, settings: { templates, ...options.settings } });
}

const batchOf = (numbers) =>
  numbers.map((n, index) => ({
    stream: "shipment",
    to: `person${index}@example.com`,
    template: "order",
    data: { n },
    idempotencyKey: `key-${index}`,
  }));

test("a preview renders the given data, locale and zone, and stores nothing", async () => {
  const world = await worldWith('<p>{{ at | date: "%H:%M" }} {{ n | money: "EUR" }}</p>');
  const preview = (name, body) => world.post(`/templates/${name}/preview`, body);
  const asked = { data: { at: "2027-01-15T02:30:00Z", n: 12.5 }, locale: "en_IE", timeZone: "America/Los_Angeles" };
  expect((await preview("order", asked)).body).toEqual({
    subject: "Order",
    html: "<p>18:30 €12.50</p>",
    text: "18:30 €12.50",
  });
  expect((await preview("verification", { locale: "de" })).body.text).toContain("https://app.example.com/verify/");
  expect(await preview("order", { data: {} })).toMatchObject({ status: 422, body: { field: "data.at" } });
  expect(await preview("order", { ...asked, timeZone: "Mars" })).toMatchObject({
    status: 422,
    body: { field: "timeZone" },
  });
  expect(await preview("ordr", {})).toMatchObject({
    status: 404,
    body: { detail: expect.stringContaining('"order"?') },
  });
  expect(await world.states()).toEqual({});
});

test("a template that prints the link for unsubscribing is previewed with a sample", async () => {
  const world = await worldWith('<a href="{{ unsubscribeUrl }}">Leave</a>');
  expect((await world.post("/templates/order/preview", {})).body.html).toBe(
    '<a href="https://app.example.com/unsubscribe/sample-token">Leave</a>',
  );
});

test("the sandbox carries a stream's unsubscribe link and its reply address", async () => {
  const world = await worldWith('<a href="{{ unsubscribeUrl }}">Leave</a>', {
    fakes: { main: { type: "sandbox" } },
    settings: { streams: { shipment: { unsubscribe: true, replyTo: "help@example.com" } } },
  });
  await world.send("ann@example.com", { template: "order" });
  await world.dispatch();
  const [{ headers, html, replyTo }] = world.fake.mailbox;
  expect([html, replyTo]).toEqual([
    `<a href="${headers["List-Unsubscribe"].slice(1, -1)}">Leave</a>`,
    "help@example.com",
  ]);
});

test("an item whose data drives a long loop fails alone, and a batch stops at what one request may hold", async () => {
  const world = await worldWith(`<p>Lines</p><!--{% for i in (1..n) %}${"x".repeat(1000)}{% endfor %}-->`);
  const { body } = await world.post("/messages/batch", {
    messages: batchOf([10_000_000, 1, ...Array(9).fill(9000), 1]),
  });
  expect(body.items.map((item) => item.error?.code ?? "stored")).toEqual([
    "invalid_template",
    ...Array(9).fill("stored"),
    "too_large",
    "too_large",
  ]);
});

test("other work runs between the items of a batch", async () => {
  const world = await worldWith("{% for i in (1..n) %}<p>{{ i }}</p>{% endfor %}");
  let sealed = 0;
  const seen = new Set();
  const vault = {
    ...world.ctx.vault,
    seal: (value) => {
      sealed++;
      return world.ctx.vault.seal(value);
    },
  };
  const submissions = batchOf(Array(20).fill(5000)).map(({ idempotencyKey: key, ...request }) => ({ key, request }));
  const intake = createMessages({ ...world.ctx, vault }, submissions);
  // The first turn may come before the batch's own.
  await setImmediate();
  for (let turn = 0; turn < 3; turn++, await setImmediate()) seen.add(sealed);
  await intake;
  expect(seen.size).toBe(3);
});
