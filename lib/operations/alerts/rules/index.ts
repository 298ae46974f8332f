import type { AlertRule } from "@/lib/settings/alerts";
import { backlog } from "./backlog";
import { duplicateKeys } from "./duplicate-keys";
import { engineStalled } from "./engine-stalled";
import { overallCap } from "./overall-cap";
import { pendingVerificationAge } from "./pending-verification-age";
import { providerHeld } from "./provider-held";
import { recipientFlood } from "./recipient-flood";
import { reconcilerLag } from "./reconciler-lag";
import { reputation } from "./reputation";
import { reviewShare } from "./review-share";
import type { Rule } from "./rule";
import { senderHeld } from "./sender-held";
import { senderSetup } from "./sender-setup";
import { streamWaiting } from "./stream-waiting";
import { suppressionSurge } from "./suppression-surge";
import { terminalFailures } from "./terminal-failures";
import { unroutable } from "./unroutable";
import { verificationDeliveries } from "./verification-deliveries";
import { webhookBacklog } from "./webhook-backlog";

export const RULES: Record<AlertRule, Rule> = {
  pending_verification_age: pendingVerificationAge,
  stream_waiting: streamWaiting,
  suppression_surge: suppressionSurge,
  terminal_failures: terminalFailures,
  duplicate_keys: duplicateKeys,
  review_share: reviewShare,
  provider_held: providerHeld,
  sender_held: senderHeld,
  backlog,
  unroutable,
  verification_deliveries: verificationDeliveries,
  overall_cap: overallCap,
  reconciler_lag: reconcilerLag,
  engine_stalled: engineStalled,
  webhook_backlog: webhookBacklog,
  recipient_flood: recipientFlood,
  sender_setup: senderSetup,
  reputation,
};
