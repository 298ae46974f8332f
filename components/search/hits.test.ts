import { expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";
import { hitsOf } from "./hits";

test("a reference opens its person's page on that mail, and not that of a newer one which is only like it", async () => {
  const world = await worldForTest();
  const { id } = await world.send("ann@example.com", { reference: "1042-1" });
  await world.verify("ann@example.com");
  await world.send("bo@example.org", { reference: "10421" });
  const [first, second] = hitsOf((await world.post("/search", { text: "1042-1" })).body, false);
  expect([first.loose, second.loose]).toEqual([false, true]);
  const { addressMasked, cases } = (await world.get(first.href)).body;
  expect([addressMasked, cases[0].messageIds]).toEqual(["a***@example.com", [id]]);
});
