import type { Metadata } from "next";

export const metadata: Metadata = { title: "Messages" };

export { Messages as default } from "./messages";
