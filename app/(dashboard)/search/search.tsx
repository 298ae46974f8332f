"use client";

import type { ReactNode } from "react";
import { useApi } from "@/components/data/hooks";
import { plural } from "@/components/format";
import { Finder, SEARCH_TAKES } from "@/components/search/finder";
import { TextLink } from "@/components/ui/links";
import { Card, Page } from "@/components/ui/page";
import type { StageCounts } from "@/lib/operations/support/stuck";

function Waiting(): ReactNode {
  const { unsent = 0, rejected = 0 } = useApi<StageCounts>("/stuck-verifications/counts").data ?? {};
  if (unsent + rejected === 0) return null;
  return (
    <p className="text-muted">
      Before a ticket comes: {plural(unsent + rejected, "sign-up has", "sign-ups have")} had no confirmation email.{" "}
      <TextLink href={unsent > 0 ? "/verifications" : "/verifications?stage=rejected"}>See who is stuck</TextLink>
    </p>
  );
}

export function SearchPage(): ReactNode {
  return (
    <Page title="Find a person" description={SEARCH_TAKES}>
      <Card className="max-w-3xl">
        <Finder />
      </Card>
      <Waiting />
    </Page>
  );
}
