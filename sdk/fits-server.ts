import type { z } from "zod";
import type { messageInput } from "@/lib/intake/messages/input";
import type { messageQuery } from "@/lib/intake/messages/list";
import type { verificationInput } from "@/lib/intake/verifications/create";
import type { verificationQuery } from "@/lib/intake/verifications/get";
import type { VerificationView } from "@/lib/ledger/messages/views";
import type { messageWithActionsView, verificationWithActionsView } from "@/lib/operations/support/offers";
import type { InboxMail, inboxQuery } from "@/lib/trials/sandbox-inbox";
import type * as sdk from "./src/types";

// The client's types are written out, so that it needs no Zod. `npm run typecheck` fails here if they and the server's
// schemas drift apart.

type Fits<Given extends Wanted, Wanted> = Given;
type KeysOf<Union> = Union extends unknown ? keyof Union : never;

export type Checks = [
  Fits<z.output<typeof messageWithActionsView>, sdk.MessageDetail>,
  Fits<sdk.MessageDetail, z.output<typeof messageWithActionsView>>,
  Fits<VerificationView, sdk.Verification>,
  Fits<z.output<typeof verificationWithActionsView>, sdk.VerificationDetail>,
  Fits<sdk.Verification, VerificationView>,
  Fits<InboxMail, sdk.InboxMail>,
  Fits<sdk.NewMessage, z.input<typeof messageInput>>,
  Fits<sdk.NewVerification, z.input<typeof verificationInput>>,
  // The server refuses a key that it does not know.
  Fits<KeysOf<sdk.NewMessage>, keyof z.input<typeof messageInput>>,
  Fits<keyof sdk.NewVerification, keyof z.input<typeof verificationInput>>,
  Fits<keyof sdk.MessageQuery, keyof z.input<typeof messageQuery>>,
  Fits<keyof sdk.VerificationQuery, keyof z.input<typeof verificationQuery>>,
  Fits<keyof sdk.InboxQuery, keyof z.input<typeof inboxQuery>>,
];
