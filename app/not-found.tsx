import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { EntryHeading } from "@/components/ui/entry-form";
import EntryLayout from "./(entry)/layout";

export const metadata: Metadata = { title: "No such page" };

export default function NotFound(): ReactNode {
  return (
    <EntryLayout>
      <EntryHeading title="No such page">The address may be mistyped or cut short.</EntryHeading>
      <Button asChild>
        <Link href="/" prefetch={false}>
          Go to the overview
        </Link>
      </Button>
    </EntryLayout>
  );
}
