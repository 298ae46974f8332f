import type { Metadata } from "next";

export const metadata: Metadata = { title: "Webhooks" };

export { WebhooksPage as default } from "./webhooks";
