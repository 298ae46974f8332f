import type { Route } from "../_http/route";
import { cronRoutes } from "./cron";
import { hookRoutes } from "./hooks";
import { messageRoutes } from "./messages";
import { operationRoutes } from "./operations";
import { verificationRoutes } from "./verifications";

export const routes: readonly Route[] = [
  // One line for each group.
  ...messageRoutes,
  ...verificationRoutes,
  ...operationRoutes,
  ...hookRoutes,
  ...cronRoutes,
];
