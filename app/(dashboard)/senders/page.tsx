import type { Metadata } from "next";

export const metadata: Metadata = { title: "Senders" };

export { SendersPage as default } from "./senders";
