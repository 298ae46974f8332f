import { afterEach, expect, test, vi } from "vitest";
import { createLog } from "./log";

afterEach(() => vi.useRealTimers());

test("each line has the time at which it was logged, even after the clock is set back", () => {
  const times = ["03:10:00.000", "03:10:00.000", "03:10:00.001", "03:09:59.000"].map((time) => `2026-01-05T${time}Z`);
  const logged = [];
  const log = createLog("info", { write: (line) => logged.push(JSON.parse(line).time) });
  vi.useFakeTimers();
  for (const time of times) {
    vi.setSystemTime(new Date(time));
    log.info("attempt");
  }
  expect(logged).toEqual(times);
});
