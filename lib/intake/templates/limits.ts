import { Context, type Liquid } from "liquidjs";
import type { Reader } from "./filters";

/**
 * What rendering one part may take grows with the size of its data. So a long order renders, and a small number in
 * the data cannot drive a loop of millions. Steps are counted and not timed, so a busy machine refuses nothing more.
 */
const STEPS = { base: 50_000, perByte: 5, most: 1_000_000 };
/** Characters that filters and outputs handle, and items of ranges. */
const UNITS = { base: 1_000_000, perByte: 20, most: 50_000_000 };
/** A step can be slow, such as sorting a long list in a loop. */
const LONGEST_MS = 2000;
const STEPS_BETWEEN_CLOCKS = 16;
export const LONGEST_PART = 10_000_000;

const allowed = ({ base, perByte, most }: typeof STEPS, bytes: number): number =>
  Math.min(base + perByte * bytes, most);

export const TOO_MUCH_WORK = /^(?:memory alloc|template render) limit exceeded|^Invalid string length/;

export function limitedContext(liquid: Liquid, data: object, dataBytes: number, globals: Reader): Context {
  const options = { sync: true, globals, memoryLimit: allowed(UNITS, dataBytes), renderLimit: LONGEST_MS };
  const context = new Context(data, liquid.options, options, { liquid });
  const checkTime = context.renderLimit.check.bind(context.renderLimit);
  let steps = allowed(STEPS, dataBytes);
  // Liquid calls this before each tag, output and piece of text, and each turn of a loop.
  context.renderLimit.check = (): void => {
    if (--steps < 0) throw new Error("template render limit exceeded");
    if (steps % STEPS_BETWEEN_CLOCKS === 0) checkTime();
  };
  return context;
}
