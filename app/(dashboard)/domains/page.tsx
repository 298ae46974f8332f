import type { Metadata } from "next";

export const metadata: Metadata = { title: "Recipient domains" };

export { DomainsPage as default } from "./domains";
