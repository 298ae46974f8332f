import { pgTable, text } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import { bytes } from "../columns";

/** The newest successor of a refresh token in the settings, for a server that replaces each one as it is used. */
export const refreshTokens = pgTable("refresh_tokens", {
  /** Of the token in the settings, so that setting another starts afresh. */
  originHash: text("origin_hash").primaryKey(),
  token: bytes("token").$type<Sealed<string>>().notNull(),
});
