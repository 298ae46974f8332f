import type { Metadata } from "next";

export const metadata: Metadata = { title: "Canary" };

export { Canaries as default } from "./canaries";
