/** Only ids, numbers, and names from the settings or a fixed list: never what a caller or a provider wrote. */
export type Attributes = Record<string, string | number | undefined>;

export interface Span {
  /** For its children. */
  traceparent: string;
  end(endedAt: number, attributes: Attributes, failed: boolean): void;
}

export interface Tracer {
  /** With no parent, it starts a trace. */
  start(name: string, kind: "server" | "client", parent: string | null | undefined, startedAt: number): Span;
  /** Sends the spans that are still held. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

const TRACEPARENT = /^(?!ff)([0-9a-f]{2})-((?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2})(-.*)?$/;

/** A W3C `traceparent` as version 00, or nothing if it is malformed. Only a later version may have further fields. */
export function readTraceparent(header: string | null | undefined): string | undefined {
  const [, version, ids, further] = TRACEPARENT.exec(header?.trim() ?? "") ?? [];
  return ids && !(version === "00" && further) ? `00-${ids}` : undefined;
}
