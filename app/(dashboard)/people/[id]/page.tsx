import type { Metadata } from "next";

export const metadata: Metadata = { title: "Person" };

export { PersonPage as default } from "./person";
