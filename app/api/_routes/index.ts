import type { Route } from "../_http/route";
import { accessRoutes } from "./access";
import { alertRoutes } from "./alerts";
import { cronRoutes } from "./cron";
import { erasureRoutes } from "./erasures";
import { hookRoutes } from "./hooks";
import { messageRoutes } from "./messages";
import { monitoringRoutes } from "./monitoring";
import { openApiRoute } from "./openapi";
import { operationRoutes } from "./operations";
import { rolloutRoutes } from "./rollout";
import { sandboxRoutes } from "./sandbox";
import { signInRoutes } from "./sign-in";
import { signalRoutes } from "./signals";
import { supportRoutes } from "./support";
import { suppressionRoutes } from "./suppressions";
import { templateRoutes } from "./templates";
import { verificationRoutes } from "./verifications";
import { webhookRoutes } from "./webhooks";

export const routes: readonly Route[] = [
  // One line for each group.
  ...messageRoutes,
  ...verificationRoutes,
  ...operationRoutes,
  ...erasureRoutes,
  ...signalRoutes,
  ...supportRoutes,
  ...sandboxRoutes,
  ...hookRoutes,
  ...rolloutRoutes,
  ...suppressionRoutes,
  ...alertRoutes,
  ...webhookRoutes,
  ...templateRoutes,
  ...accessRoutes,
  ...signInRoutes,
  ...cronRoutes,
  ...monitoringRoutes,
  openApiRoute(() => routes),
];
