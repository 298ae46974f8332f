import type { Metadata } from "next";

export const metadata: Metadata = { title: "Erase a person" };

export { ErasurePage as default } from "./erasure";
