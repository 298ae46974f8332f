import { expect, test } from "vitest";
import { fewRandomBytes } from "./random";

test("no bytes are given twice or changed later, across many pools", () => {
  const sizes = Array.from({ length: 3000 }, (_, index) => [12, 16, 12, 5000][index % 4]);
  const given = sizes.map(fewRandomBytes);
  expect(given.map((bytes) => bytes.length)).toEqual(sizes);
  expect(new Set(given.map((bytes) => bytes.toString("hex", 0, 12))).size).toBe(sizes.length);
});
