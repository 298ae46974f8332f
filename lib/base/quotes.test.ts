import { expect, test } from "vitest";
import { withoutQuotes } from "./quotes";

const MAIL = {
  subject: "Results",
  text: "Dear Jürgen Groß,\nyour test does not exist yet. Use xKqmBvTr or 482913.",
  html: "<p>We owe <b>you</b> an answer by Friday</p>",
  attachments: [{ filename: "scan.pdf" }],
};

test.each([
  ["550 Subject: Results (scan.pdf)", "550 Subject: [hidden] ([hidden])"],
  ["554 Spam: Dear Jürgen Groß, your test do...", "554 Spam: [hidden] do..."],
  [String.raw`{"error":"Dear J\u00fcrgen Gro\u00df,\nyour test"}`, '{"error":"[hidden]"}'],
  ["We owe you an answer", "[hidden]"],
  ["554 Blocked for xKqmBvTr, and for 482913", "554 Blocked for [hidden], and for [hidden]"],
])("%s is cleaned", (reply, clean) => {
  expect(withoutQuotes(reply, MAIL)).toBe(clean);
});

test.each(["550 5.1.1 The mailbox does not exist", "250 Queued as 4829131", ""])("%j stays whole", (reply) => {
  expect(withoutQuotes(reply, MAIL)).toBe(reply);
});

test("a quote is found where its words first stand inside longer ones", () => {
  const mail = { subject: "Rebooking", text: "Yourself or others: your booking is cancelled, as is another" };
  expect(withoutQuotes("554 cancelled, as is an", mail)).toBe("554 cancelled, as is an");
  expect(withoutQuotes("554 your booking is cancelled", mail)).toBe("554 [hidden]");
});
