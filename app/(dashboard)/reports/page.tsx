import type { Metadata } from "next";

export const metadata: Metadata = { title: "Reports" };

export { Reports as default } from "./reports";
