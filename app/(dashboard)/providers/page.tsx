import type { Metadata } from "next";

export const metadata: Metadata = { title: "Providers" };

export { Providers as default } from "./providers";
