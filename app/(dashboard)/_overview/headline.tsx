"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { Button } from "@/components/ui/button";
import { TextLink } from "@/components/ui/links";
import { Card } from "@/components/ui/page";
import { Verdict } from "@/components/ui/verdict";
import type { Trouble } from "@/lib/reports/troubles";
import { PauseButton } from "../providers/pause-button";
import { tellTrouble } from "./tell-trouble";

function Troubles({ troubles }: { troubles: Trouble[] }): ReactNode {
  const told = troubles.map((trouble) => ({
    ...tellTrouble(trouble),
    kind: trouble.kind,
    path: trouble.people > 0 && trouble.path,
  }));
  // Whatever stops mail outranks whatever only slows it.
  const first = told.find(({ tone }) => tone === "bad") ?? told[0];
  if (!first)
    return (
      <Verdict tone="good" sentence="All is well.">
        No alert is firing, no provider is failing, no mail is late, and nothing needs review.
      </Verdict>
    );
  // The backlog has its own card.
  const others = told.filter((other) => other !== first && other.kind !== "backlog");
  const action = (
    <div className="flex gap-2">
      {first.resume && <PauseButton {...first.resume} paused size="normal" />}
      <Button asChild variant={first.resume ? "plain" : "primary"}>
        <Link href={first.action.href} prefetch={false}>
          {first.action.label}
        </Link>
      </Button>
    </div>
  );
  return (
    <>
      <Verdict tone={first.tone} sentence={first.sentence} actions={action}>
        {first.advice}{" "}
        {first.path && first.path !== first.action.href && <TextLink href={first.path}>See the mail</TextLink>}
      </Verdict>
      {others.map(({ sentence, action: { href, label } }) => (
        <p key={sentence} className="border-t px-4 py-2.5 text-muted sm:pl-15">
          {sentence} <TextLink href={href}>{label}</TextLink>
        </p>
      ))}
    </>
  );
}

export function Headline(): ReactNode {
  const troubles = useApi<{ items: Trouble[] }>("/troubles");
  return (
    <Card flush>
      <Loaded query={troubles}>{({ items }) => <Troubles troubles={items} />}</Loaded>
    </Card>
  );
}
