import type { Metadata } from "next";

export const metadata: Metadata = { title: "Find a person" };

export { SearchPage as default } from "./search";
