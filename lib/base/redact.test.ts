import { expect, test } from "vitest";
import { redact, redactBesideExamples, storableBody } from "./redact";

test.each([
  ["550 <ann.lee@example.com> unknown", "550 <***@example.com> unknown"],
  ["to=ann%40example.com", "***@example.com"],
  ['"ann\\u0040example.com"', '"***@example.com"'],
  ["o&#39;neill@example.com", "***@example.com"],
  ["see https://app.example.com/verify?token=abc now", "see https://app.example.com/[hidden] now"],
  ['"https:\\/\\/app.example.com\\/v\\/abc"', '"https:\\/\\/app.example.com/[hidden]"'],
  ["token slv_0123456789abcdefghij", "token [hidden]"],
  ["Authorization: Bearer abcdef0123456789", "Authorization: Bearer [hidden]"],
  ["postgres://app:hunter2@db.example", "postgres://app:***@db.example"],
])("%s", (text, clean) => {
  expect(redact(text)).toBe(clean);
});

test("a stored body is cut at 4,096 bytes between characters, and holds nothing that Postgres refuses", () => {
  const body = storableBody(`\0\ud800${"€".repeat(5000)}`);
  expect(body).toBe("€".repeat(1365));
});

test("an error keeps each of its own examples, and no other address", () => {
  const examples = "such as ann@example.com or Ann Lee <ann@example.com>.";
  expect(redactBesideExamples(`Not bob@example.com, but one ${examples}`)).toBe(
    `Not ***@example.com, but one ${examples}`,
  );
});
