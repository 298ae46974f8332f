import addressparser from "nodemailer/lib/addressparser";
import { oneLine, parseAddress } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { readTraceparent } from "@/lib/base/tracing";
import type { Named } from "@/lib/intake/messages/recipients";
import type { Part } from "./parts";
import { cannotKeep, decodeWords, unfold } from "./text";

/** These become fields of the message. */
const READ = /^(from|sender|to|cc|bcc|reply-to|subject|idempotency-key|x-sendledger-(account|reference))$/;
/** These describe the bytes as they came, or their way here, and the provider writes its own. */
const REWRITTEN =
  /^(mime-version|content-(?!language$).*|received|return-path|dkim-signature|arc-.*|authentication-results|x-sendledger-id|traceparent|tracestate)$/;
/** A client adds these by itself, and anew when it sends again. */
const INCIDENTAL = /^(date|message-id|x-mailer|user-agent|content-language)$/;

interface Header {
  key: string;
  name: string;
  value: string;
}

/** A mail's own headers, by their lower-case names. */
export class MailHeaders {
  readonly #byKey = new Map<string, Header[]>();
  /** A malformed or repeated one is ignored, since no mail should be refused for the sake of a trace. */
  readonly traceparent: string | undefined;

  constructor({ headers }: Part) {
    const traces = headers
      .filter(({ key }) => key === "traceparent")
      .map(({ line }) => line.slice(line.indexOf(":") + 1));
    this.traceparent = readTraceparent(traces.join());
    for (const { key, line } of headers) {
      const name = /^([!-9;-~]{1,76})[ \t]*:/.exec(line)?.[1];
      if (!name) throw cannotKeep("A line among the headers is no header. Put an empty line before the body.");
      if (REWRITTEN.test(key)) continue;
      const value = unfold(line, `The header ${name}`);
      if (value) this.#byKey.set(key, [...(this.#byKey.get(key) ?? []), { key, name, value }]);
    }
  }

  #single(key: string): Header | undefined {
    const [first, ...others] = this.#byKey.get(key) ?? [];
    if (others.every(({ value }) => value === first?.value)) return first;
    throw cannotKeep(`The header ${first?.name} is given twice, and only one can be passed on.`);
  }

  #where(isWanted: (key: string) => boolean): Record<string, string> {
    const wanted = [...this.#byKey.keys()].filter(isWanted).flatMap((key) => this.#single(key) ?? []);
    return Object.fromEntries(wanted.map(({ name, value }) => [name, oneLine(value)]));
  }

  text(key: string): string | undefined {
    const header = this.#single(key);
    return header && (oneLine(decodeWords(header.value, `The header ${header.name}`)) || undefined);
  }

  /** Groups are opened. A name with no address, such as `undisclosed-recipients:;`, names nobody. */
  addresses(key: string): Named[] {
    return (this.#byKey.get(key) ?? []).flatMap((header) =>
      addressparser(header.value, { flatten: true }).flatMap(({ name, address }) => {
        if (!address) return [];
        const parsed = parseAddress(address);
        if (!parsed)
          throw new Problem("invalid_address", `The header ${header.name} has an address that is not usable.`);
        return { ...parsed, name: oneLine(decodeWords(name, `The header ${header.name}`)) || null };
      }),
    );
  }

  incidental(): Record<string, string> {
    return this.#where((key) => INCIDENTAL.test(key));
  }

  /** Those that the sender chose, such as `In-Reply-To` and `List-Id`. */
  chosen(): Record<string, string> {
    return this.#where((key) => !READ.test(key) && !INCIDENTAL.test(key));
  }
}
