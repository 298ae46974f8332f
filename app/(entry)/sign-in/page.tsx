import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { currentViewer } from "@/app/_session";
import { nextPath } from "@/lib/access/origins";
import { hasUsers } from "@/lib/access/users";
import { currentRuntime } from "@/lib/runtime/current";
import { SignInForm } from "./sign-in-form";

export const metadata: Metadata = { title: "Sign in" };

export default async function SignInPage({
  searchParams,
}: {
  searchParams: Promise<Record<string, string | string[] | undefined>>;
}): Promise<ReactNode> {
  const { next, error } = await searchParams;
  const destination = nextPath(next?.toString());
  if (await currentViewer()) redirect(destination);
  const { ctx } = currentRuntime();
  const awaitsSetup = !ctx.settings.environment.admin && !(await hasUsers(ctx));
  return (
    <SignInForm
      next={destination}
      issuer={ctx.settings.oidc?.label}
      passwords={!ctx.settings.oidc?.only}
      issuerError={error?.toString()}
      awaitsSetup={awaitsSetup}
    />
  );
}
