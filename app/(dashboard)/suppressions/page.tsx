import type { Metadata } from "next";

export const metadata: Metadata = { title: "Suppressions" };

export { SuppressionsPage as default } from "./suppressions";
