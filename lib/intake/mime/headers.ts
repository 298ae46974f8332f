import { oneLine, parseAddress, type Sender } from "@/lib/base/address";
import { readTraceparent } from "@/lib/base/tracing";
import type { Named } from "@/lib/intake/messages/recipients";
import { partiesIn } from "./addresses";
import type { Part } from "./parts";
import { type Header, isRewritten } from "./sort-headers";
import { cannotKeep, decodeWords, unfold } from "./text";

/** These become fields of the message. */
const READ = /^(from|to|cc|bcc|reply-to|subject|idempotency-key|x-sendledger-(account|reference))$/i;

/** A mail's own headers, by their lower-case names. */
export class MailHeaders {
  readonly #byKey = new Map<string, Header>();
  /** A malformed or repeated one is ignored, since no mail should be refused for the sake of a trace. */
  readonly traceparent: string | undefined;

  constructor({ headers }: Part) {
    const traces = headers
      .filter(({ key }) => key === "traceparent")
      .map(({ line }) => line.slice(line.indexOf(":") + 1));
    this.traceparent = readTraceparent(traces.join());
    for (const { key, line } of headers) {
      const name = /^([!-9;-~]{1,900})[ \t]*:/.exec(line)?.[1];
      if (!name) throw cannotKeep("A line among the headers is no header. Put an empty line before the body.");
      const value = isRewritten(name) ? "" : unfold(line, `The header ${name}`);
      if (!value) continue;
      const header = this.#byKey.get(key) ?? { name, values: [] };
      header.values.push(value);
      this.#byKey.set(key, header);
    }
  }

  /** As it was written, and empty where it is missing. */
  raw(key: string): string {
    return this.#byKey.get(key)?.values[0] ?? "";
  }

  text(key: string): string | undefined {
    const { name = key, values = [] } = this.#byKey.get(key) ?? {};
    const [first, second] = new Set(values.map((value) => oneLine(decodeWords(value, `The header ${name}`))));
    if (second !== undefined) throw cannotKeep(`The header ${name} is given twice, and only one can be passed on.`);
    return first || undefined;
  }

  parties(key: string): Sender[] {
    const { name = key, values = [] } = this.#byKey.get(key) ?? {};
    return values.flatMap((value) => partiesIn(value, (words) => decodeWords(words, `The header ${name}`)));
  }

  /** Each usable address once. `root` and `undisclosed-recipients:;` name nobody. */
  addresses(key: string): Named[] {
    const found = new Map<string, Named>();
    for (const { name, address } of this.parties(key)) {
      const parsed = parseAddress(address);
      if (parsed && !found.has(parsed.folded)) found.set(parsed.folded, { ...parsed, name });
    }
    return [...found.values()];
  }

  /** Those that are no fields of the message. */
  others(): Header[] {
    return [...this.#byKey.values()].filter(({ name }) => !READ.test(name));
  }
}
