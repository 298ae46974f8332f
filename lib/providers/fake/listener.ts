import type { RawProviderSettings } from "@/lib/base/settings/providers";
import type { Conduct, Desk } from "./desk";
import type { Wire, WireReply } from "./wire";

export interface FakeRead {
  at: number;
  /** With its query. */
  path: string;
}

export type ReadResponder = (read: FakeRead) => WireReply | undefined;

export interface ListenerOptions {
  port: number;
  latencyMs: number;
  logLimit: number;
  reads: FakeRead[];
  readReply: ReadResponder;
  deskFor(conduct: Conduct): Desk;
}

/** The part of the fake that holds a port: HTTP or SMTP. */
export interface Listener {
  url: string;
  desk: Desk;
  settings: RawProviderSettings;
  statesWaits: boolean;
  webhook?: Wire["webhook"];
  close(): Promise<void>;
}
