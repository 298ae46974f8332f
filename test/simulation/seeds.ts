/** SEEDS=3000 runs seeds 1 to 3000, and SEEDS=41-41 runs one. */
export function seedsToRun(usual: number, rare: number[] = []) {
  const [last, first = 1] = (process.env.SEEDS ?? String(usual)).split("-").map(Number).reverse();
  return [...Array.from({ length: last - first + 1 }, (_, index) => first + index), ...(process.env.SEEDS ? [] : rare)];
}
