import type { Metadata } from "next";
import Link from "next/link";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { EntryHeading } from "@/components/ui/entry-form";
import { readSetupLink } from "@/lib/access/setup";
import { currentRuntime } from "@/lib/runtime/current";
import { SetupForm } from "./setup-form";

export const metadata: Metadata = { title: "Set up" };

export default async function SetupPage({
  searchParams,
}: {
  searchParams: Promise<Record<string, string | string[] | undefined>>;
}): Promise<ReactNode> {
  const token = (await searchParams).token?.toString() ?? "";
  const { ctx } = currentRuntime();
  const user = await readSetupLink(ctx, token);
  const passwords = !ctx.settings.oidc?.only;
  if (user && !passwords) redirect("/sign-in");
  if (user !== undefined) return <SetupForm token={token} name={user?.name} passwords={passwords} />;
  return (
    <>
      <EntryHeading title="This link no longer works">
        It has been used, or it is more than three days old. An admin can make you a new one.
      </EntryHeading>
      <Button asChild>
        <Link href="/sign-in">Go to sign-in</Link>
      </Button>
    </>
  );
}
