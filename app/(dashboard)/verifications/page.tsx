import type { Metadata } from "next";

export const metadata: Metadata = { title: "Stuck verifications" };

export { StuckVerifications as default } from "./stuck";
