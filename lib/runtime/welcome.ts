import type { Runtime } from "./runtime";

/** Tells whoever started the server where to go next. */
export async function welcome({ ctx }: Runtime): Promise<void> {
  console.log(`Sendledger is at ${ctx.settings.environment.url}`);
}
