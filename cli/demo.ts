import { openDemo } from "@/lib/trials/demo/open-demo";
import { serveRuntime } from "./serve";

function showProgress(share: number): void {
  if (process.stderr.isTTY) process.stderr.write(`\r${Math.round(share * 100)}%`);
}

export async function demo(): Promise<void> {
  console.error("Taking the engine through a day of sample traffic. Nothing is kept, and no mail leaves this machine.");
  const runtime = await openDemo(process.env, showProgress);
  const { admin } = runtime.ctx.settings.environment;
  console.error(`\nSign in as ${admin?.email} with the password ${admin?.password}`);
  await serveRuntime(runtime, { worker: true });
}
