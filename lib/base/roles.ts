/** What a person may do. Each role may do all that those before it may. */
export const ROLES = ["viewer", "support", "oncall", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** What an API key may do. */
export const SCOPES = ["send", "read", "resolve", "admin"] as const;
export type Scope = (typeof SCOPES)[number];
