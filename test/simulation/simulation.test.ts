import { test } from "vitest";
import { simulate } from "./simulate";

// SEEDS=3000 runs seeds 1 to 3000, and SEEDS=41-41 runs one.
const [last, first = 1] = (process.env.SEEDS ?? "10").split("-").map(Number).reverse();
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

// Rare cases: an address leaves a repeat that has consent, and a lease ends in a process that lacks its stream.
const RARE = process.env.SEEDS ? [] : [1238, 1906];

test.concurrent.for([...seeds, ...RARE])("seed %d keeps every promise", (seed, { expect }) =>
  expect(simulate(seed)).resolves.toBeUndefined(),
);
