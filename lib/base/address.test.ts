import { expect, test } from "vitest";
import { hasSharedData, readSharedLines } from "@/test/support/shared-data";
import { formatSender, mailboxOf, maskAddress, parseAddress, parseSender } from "./address";

test.skipIf(!hasSharedData)(
  "isemail's valid addresses are accepted, and its errors refused unless trimming mends them",
  () => {
    const cases = readSharedLines("addresses.jsonl");
    const of = (category) => cases.filter((entry) => entry.category === category).map(({ address }) => address);
    expect(of("ISEMAIL_VALID_CATEGORY")).toHaveLength(7);
    expect(of("ISEMAIL_VALID_CATEGORY").filter((address) => !parseAddress(address))).toEqual([]);
    expect(of("ISEMAIL_ERR")).toHaveLength(33);
    expect(of("ISEMAIL_ERR").filter((address) => parseAddress(address) && address === address.trim())).toEqual([]);
  },
);

test("an address is trimmed and its domain punycoded; case is folded only for matching", () => {
  const parsed = parseAddress(" O'Neill+a@Bücher.example ");
  expect(parsed).toMatchObject({
    address: "O'Neill+a@xn--bcher-kva.example",
    folded: "o'neill+a@xn--bcher-kva.example",
  });
  expect(mailboxOf(parsed)).toBe("o'neill@xn--bcher-kva.example");
});

test.each([
  "a@example.com\nbcc: b@example.com",
  "a@example.com,b@example.com",
  "a@exa\tmple.com",
  "a@example%2ecom",
  "a@1.2.3.4",
  "a@0x7f.1",
  "Ann <a@example.com>",
])("%j is refused", (text) => {
  expect(parseAddress(text)).toBeNull();
});

test("a mask never shows a whole name", () => {
  expect(["ann@example.com", "a@example.com"].map(maskAddress)).toEqual(["a***@example.com", "***@example.com"]);
});

test("a sender's name stays one name on one line", () => {
  const written = formatSender(parseSender('Shop, "Inc"\r\nBcc: x@example.com <shop@example.com>'));
  expect(written).toBe('"Shop, \\"Inc\\" Bcc: x@example.com" <shop@example.com>');
  expect(formatSender(parseSender(written))).toBe(written);
});
