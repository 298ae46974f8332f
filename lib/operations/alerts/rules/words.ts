import { iso } from "@/lib/base/clock";

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export const people = (count: number): string => counted(count, "person", "people");

/** In UTC, because a channel does not say where its readers are. */
export const moment = (time: number): string => `${iso(time).slice(0, 16).replace("T", " ")} UTC`;

export const percent = (ratio: number): string => `${Math.round(ratio * 100)}%`;

const TOO_SHORT: Record<string, string> = { auth: "key refused", account: "account blocked" };

/** A word of the ledger, such as `attempts_exhausted`, inside a sentence. */
export const spoken = (word: string): string => TOO_SHORT[word] ?? word.replaceAll("_", " ");
