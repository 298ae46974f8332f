import type { Metadata } from "next";

export const metadata: Metadata = { title: "Alerts" };

export { AlertsPage as default } from "./alerts";
