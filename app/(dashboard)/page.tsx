import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { SUPPORT_PAGES } from "@/components/shell/navigation";
import { requireViewer } from "../_session";
import { Overview } from "./_overview/overview";

export const metadata: Metadata = { title: "Overview" };

export default async function Home(): Promise<ReactNode> {
  if ((await requireViewer()).role === "support") redirect(SUPPORT_PAGES[0]);
  return <Overview />;
}
