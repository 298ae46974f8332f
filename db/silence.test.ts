import { expect, onTestFinished, test, vi } from "vitest";
import { watchForSilence } from "./silence";

function watching(answer) {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "setTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const ping = vi.fn(answer);
  return { ping, unlessSilent: watchForSilence(ping) };
}

test("slow work goes on for as long as the database answers, and nothing is asked after it", async () => {
  const { ping, unlessSilent } = watching(async () => {});
  const watched = unlessSilent(new Promise((resolve) => setTimeout(resolve, 61_000, "stored")));
  await vi.advanceTimersByTimeAsync(61_000);
  expect(await watched).toBe("stored");
  await vi.advanceTimersByTimeAsync(60_000);
  expect(ping).toHaveBeenCalledTimes(30);
});

test("all that wait on a silent database are given up on after one ping", async () => {
  const { ping, unlessSilent } = watching(() => Promise.reject("silent"));
  const ends = Promise.allSettled(Array.from({ length: 50 }, () => unlessSilent(new Promise(() => {}))));
  vi.advanceTimersByTime(2000);
  expect(await ends).toEqual(Array(50).fill({ status: "rejected", reason: "silent" }));
  expect(ping).toHaveBeenCalledTimes(1);
  expect(vi.getTimerCount()).toBe(0);
});
