import { z } from "zod";
import { httpUrl, name, section } from "./fields";

export const webhookSettings = section({
  url: httpUrl,
  secret: z
    .string()
    .regex(
      /^whsec_[A-Za-z0-9+/]{16,}={0,2}$/,
      "must be whsec_ and base64. Make one with: echo whsec_$(openssl rand -base64 32)",
    ),
  /** Types, or patterns such as `verification.*`. */
  events: z.array(z.string()).min(1).default(["*"]),
  streams: z.array(name).min(1).optional(),
});

export type WebhookSettings = z.output<typeof webhookSettings>;
