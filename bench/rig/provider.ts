import { fork } from "node:child_process";
import { once } from "node:events";
import type { Conduct, Order, Tally } from "./provider-process";

export interface BenchProvider {
  url: string;
  /** Starts a measurement: sets the conduct and forgets the tally. */
  begin(conduct: Conduct): Promise<Tally>;
  change(conduct: Conduct): Promise<Tally>;
  tally(): Promise<Tally>;
  stop(): void;
}

export async function startProvider(): Promise<BenchProvider> {
  const child = fork(new URL("provider-process.ts", import.meta.url));
  const [port] = await once(child, "message");
  const ask = async (order: Order): Promise<Tally> => {
    child.send(order);
    return (await once(child, "message"))[0];
  };
  return {
    url: `http://127.0.0.1:${port}`,
    begin: (conduct) => ask({ conduct, reset: true }),
    change: (conduct) => ask({ conduct }),
    tally: () => ask("tally"),
    stop: () => child.disconnect(),
  };
}
