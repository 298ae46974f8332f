import type { Metadata } from "next";

export const metadata: Metadata = { title: "Templates" };

export { TemplatesPage as default } from "./templates";
