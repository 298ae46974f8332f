import type { Metadata } from "next";

export const metadata: Metadata = { title: "Sandbox inbox" };

export { Sandbox as default } from "./sandbox";
