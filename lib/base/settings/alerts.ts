import { duration } from "../duration";
import { section } from "./fields";

export const alertSettings = section({
  every: duration.prefault("15s"),
  pendingVerificationAge: duration.prefault("3m"),
});
