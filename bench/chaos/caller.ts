import { setTimeout as sleep } from "node:timers/promises";
import type { Caller } from "../rig/product";
import { notice } from "../rig/rig";

/** What an app does: posts a batch each second, and after a 503 repeats it under the same keys. */
export async function postSteadily(
  call: Caller,
  perSecond: number,
  isEnough: (posted: number) => boolean,
): Promise<Map<string, string>> {
  const addressById = new Map<string, string>();
  for (let first = 0; !isEnough(first); first += perSecond) {
    const messages = Array.from({ length: perSecond }, (_, index) => ({
      idempotencyKey: `notice-${first + index}`,
      ...notice(first + index),
    }));
    let answer = await call("POST", "/messages/batch", { messages });
    while (answer.status === 503 && answer.retryAfter) {
      await sleep(Number(answer.retryAfter) * 1000);
      answer = await call("POST", "/messages/batch", { messages });
    }
    if (answer.status !== 200) throw new Error(`Intake answered ${answer.status}: ${answer.text.slice(0, 300)}`);
    const { items } = JSON.parse(answer.text) as { items: { message: { id: string } }[] };
    for (const [index, { message }] of items.entries()) addressById.set(message.id, notice(first + index).to);
    await sleep(1000);
  }
  return addressById;
}
