import type { Metadata } from "next";

export const metadata: Metadata = { title: "API reference" };

export { ReferencePage as default } from "./reference";
