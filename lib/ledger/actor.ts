/** `support` acts on one person's mail; `operate` acts on many at once, or on the engine. */
export const PERMISSIONS = ["send", "read", "support", "operate", "admin"] as const;
export type Permission = (typeof PERMISSIONS)[number];

/** Whoever a verb acts for. */
export interface Actor {
  kind: "user" | "key" | "recipient" | "system";
  id: string;
  /** Goes into the audit log as it is, so never an address. */
  name: string;
  permissions: readonly Permission[];
  /** The one app whose records it may see. */
  app?: string;
}

export const SYSTEM: Actor = { kind: "system", id: "system", name: "Sendledger", permissions: PERMISSIONS };

/** Someone with no credentials, such as a person following a link in a mail. */
export const RECIPIENT: Actor = { kind: "recipient", id: "recipient", name: "The recipient", permissions: [] };
