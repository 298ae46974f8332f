import type { MessageView } from "@/lib/ledger/views";

export type Copy = MessageView["copies"][number];

/** Copies that need a person, where the message's own state does not already say so. */
export const copiesInReview = ({ state, copies }: MessageView): Copy[] =>
  state === "needs_review" ? [] : copies.filter((copy) => copy.state === "needs_review");
