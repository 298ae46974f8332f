import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { cache } from "react";
import { signedInUser } from "@/lib/access/authenticate";
import type { Caller } from "@/lib/access/permissions";
import { currentRuntime } from "@/lib/runtime/current";

/** The signed-in person, read once for each request. */
export const currentViewer = cache(async (): Promise<Caller | null> => {
  // First, because it tells the build that this page cannot be rendered ahead of time.
  const given = await headers();
  return signedInUser(currentRuntime().ctx, given);
});

/** For server components. A stranger is sent to sign in, and then back, so that the link in an alert survives it. */
export async function requireViewer(): Promise<Caller> {
  const viewer = await currentViewer();
  if (viewer) return viewer;
  const next = (await headers()).get("x-path") ?? "/";
  redirect(next === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next })}`);
}
