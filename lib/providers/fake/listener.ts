import type { RawProviderSettings } from "@/lib/settings/providers";
import type { Behavior, SendHandler } from "./send-handler";
import type { Wire, WireReply } from "./wire";

export interface FakeRead {
  at: number;
  /** With its query. */
  path: string;
  throttled?: true;
}

export type ReadResponder = (read: FakeRead) => WireReply | undefined;

export interface ListenerOptions {
  port: number;
  /** Awaited before each reply to a send. */
  latency(): Promise<void>;
  logLimit: number;
  reads: FakeRead[];
  readReply: ReadResponder;
  handlerFor(behavior: Behavior): SendHandler;
}

/** The part of the fake that holds a port: HTTP or SMTP. */
export interface Listener {
  url: string;
  handler: SendHandler;
  settings: RawProviderSettings;
  statesWaits: boolean;
  webhook?: Wire["webhook"];
  close(): Promise<void>;
}
