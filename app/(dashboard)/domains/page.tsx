import type { Metadata } from "next";

export const metadata: Metadata = { title: "Domains" };

export { DomainsPage as default } from "./domains";
