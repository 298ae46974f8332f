import { test } from "vitest";
import { cross } from "./crossing";
import { seedsToRun } from "./seeds";
import { simulate } from "./simulate";

test.concurrent.for(seedsToRun(10))("seed %d keeps every promise through faults", (seed, { expect }) =>
  expect(simulate(seed)).resolves.toBeUndefined(),
);

test.concurrent.for(seedsToRun(10))("seed %d keeps every promise where features cross", (seed, { expect }) =>
  expect(cross(seed)).resolves.toBeUndefined(),
);
