import { expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";
import { nearest } from "./nearest";

const FIELDS = ["to", "from", "replyTo", "subject", "data", "text", "html", "template", "attachments", "sendAt"];

test.each([
  ["form", "from"],
  ["reply_to", "replyTo"],
  ["To", "to"],
  ["subjet", "subject"],
  ["templateId", "template"],
  ["attachment", "attachments"],
  ...["bcc", "cc", "id", "tags", "body", "priority"].map((far) => [far, undefined]),
])("%s is taken for %s", (written, meant) => expect(nearest(written, FIELDS)).toBe(meant));

test("an error offers no far name, keeps its own example, and masks the caller's address", async () => {
  const world = await worldForTest();
  const notice = { stream: "shipment", to: "bo@example.com", subject: "Shipped", text: "On its way." };
  const detail = async (fields) =>
    (await world.post("/messages", { ...notice, ...fields }, { "idempotency-key": "key" })).body.detail;
  expect(await detail({ xyz: 1 })).toMatch(/has no key "xyz"\. There are: stream, to, /);
  expect(await detail({ to: "nobody" })).toContain("such as ann@example.com");
  expect(await detail({ from: "nobody" })).toContain("such as Example <mail@example.com>");
  expect(await detail({ "carol@example.com": 1 })).toContain('"***@example.com"');
});
