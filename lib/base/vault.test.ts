import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { createVault, newDataKey } from "./vault";

const dataKey = newDataKey();
const vault = createVault(dataKey);
const sealKey = Buffer.from(hkdfSync("sha256", dataKey, "", "seal", 32));

function sealBytes(plain) {
  const nonce = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", sealKey, nonce);
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

test.each([{ to: "ann@example.com" }, ["ü"], "text", 7, null])(
  "%j opens as 0.1.0 sealed it, and as sealed today",
  (value) => {
    expect(vault.open(sealBytes(JSON.stringify(value)))).toEqual(value);
    expect(vault.open(vault.seal(value))).toEqual(value);
  },
);

test("a sealed value begins with its format, and one from a later release is named as such", () => {
  const sealed = vault.seal({});
  const plain = createDecipheriv("aes-256-gcm", sealKey, sealed.subarray(0, 12)).update(sealed.subarray(12, -16));
  expect([...plain]).toEqual([9, ...Buffer.from("{}")]);
  expect(() => vault.open(sealBytes(Buffer.from([31, 1, 2])))).toThrow(/format 31, which a newer Sendledger wrote/);
});
