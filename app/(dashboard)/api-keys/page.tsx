import type { Metadata } from "next";

export const metadata: Metadata = { title: "API keys" };

export { KeysPage as default } from "./keys";
