import type { Metadata } from "next";

export const metadata: Metadata = { title: "Duplicate keys" };

export { Duplicates as default } from "./duplicates";
