import type { Metadata } from "next";

export const metadata: Metadata = { title: "Message" };

export { MessagePage as default } from "./message";
