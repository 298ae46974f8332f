import { onTestFinished } from "vitest";
import { dnsServer } from "./dns-server";

/** The address of a `dnsServer` that closes when the running test ends. */
export async function dnsForTest(records) {
  const { address, close } = await dnsServer(records);
  onTestFinished(close);
  return address;
}
