import type { SenderRefusal } from "@/db/schema/engine";
import type { Context } from "@/lib/ledger/context";
import { keyWindowMs } from "@/lib/ledger/deliveries/rules";
import { lockPace, savePace } from "@/lib/ledger/providers/holds-and-pauses";
import { endSenderHold, readSenderHold, saveSenderHold, senderOf } from "@/lib/ledger/providers/sender-holds";
import { learn, type Observation } from "@/lib/policy/learn-pace";
import { learnSender } from "@/lib/policy/sender-hold";
import type { Finished } from "./send";

async function updateSenderHold(
  tx: Context,
  provider: string,
  seen: Observation,
  refusal: SenderRefusal,
): Promise<void> {
  const { senderHash } = seen;
  const before = await readSenderHold(tx, provider, senderHash);
  const after = learnSender(before, seen);
  if (after === before) return;
  if (!after) return endSenderHold(tx, provider, senderHash);
  const latest = before && seen.scope !== "sender" ? before.refusal : tx.vault.seal(refusal);
  await saveSenderHold(tx, { ...after, provider, senderHash, refusal: latest });
}

/** Folds replies into their providers' pacing and holds, and their senders' holds. */
export async function learnFrom(tx: Context, requests: readonly Finished[]): Promise<void> {
  for (const provider of [
    ...new Set(requests.flatMap((request) => (request.verdict ? request.provider : []))),
  ].sort()) {
    const repeatable = keyWindowMs(tx, provider) > 0;
    let pace = await lockPace(tx, provider);
    for (const { answers, verdict, probing, startedAt, finishedAt: at, provider: asked } of requests) {
      const answer = answers.find(({ reply }) => reply.scope === "sender") ?? answers[0];
      if (asked !== provider || !verdict || !answer) continue;
      const { id: messageId, senderHash } = answer.delivery;
      const seen = {
        messageId,
        senderHash: senderHash ?? "",
        ...verdict.reply,
        repeatable,
        probing,
        startedAt,
        at,
      };
      pace = learn(pace, seen);
      if (seen.scope === "sender" || probing)
        await updateSenderHold(tx, provider, seen, {
          sender: senderOf(tx, verdict).address,
          detail: answer.reply.body,
        });
    }
    await savePace(tx, provider, pace);
  }
}
