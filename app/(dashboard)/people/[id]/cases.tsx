"use client";

import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { AppPrefix } from "@/components/app-filter";
import { withParams } from "@/components/data/api";
import { plural } from "@/components/format";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import { TextLink } from "@/components/ui/links";
import { Card, Empty } from "@/components/ui/page";
import { Ago } from "@/components/ui/time";
import { Verdict } from "@/components/ui/verdict";
import { tellAction } from "@/components/words";
import type { PersonCase } from "@/lib/operations/support/findings/cases";
import type { Repair } from "@/lib/operations/support/findings/finding";
import type { Person } from "@/lib/operations/support/person";
import { type Repairing, useRepairing } from "./repairing";

const KINDS: Record<PersonCase["kind"], string> = {
  verification: "Verification",
  sign_in: "Sign-in mail",
  suppression: "Suppression",
  message: "Message",
};

const SENDS: Repair["action"][] = ["lift", "retry", "resend"];

interface CaseProps {
  item: PersonCase;
  repairing: Repairing;
}

function Whose({ kind, app, accountId }: PersonCase): ReactNode {
  return (
    <span className="wrap-anywhere block text-muted text-xs">
      {app && <AppPrefix app={app} />}
      {KINDS[kind]}
      {accountId && (
        <>
          {" "}
          for the account <code className="text-ink">{accountId}</code>
        </>
      )}
    </span>
  );
}

function Repairs({ item: { repairs, lastRepair, forOnCall, open, kind }, repairing }: CaseProps): ReactNode {
  if (!useCan("support")) return null;
  const [likeliest] = repairs;
  // The likeliest keeps its place while it is not possible, so that "Reject" does not take it.
  const offered = repairs.filter((repair) => repair.allowed || repair === likeliest);
  const isAdvised = !lastRepair && !forOnCall && (open || kind !== "suppression");
  return (
    <>
      {likeliest && !likeliest.allowed && (
        <p className="text-muted">
          “{likeliest.label}” is not possible now. {likeliest.why}
        </p>
      )}
      {forOnCall && (
        <div>
          <CopyButton primary text={forOnCall} label="Copy a note for on-call" />
        </div>
      )}
      {offered.length > 0 && (
        <div className="flex flex-wrap items-center gap-2">
          {forOnCall && <span className="text-muted">Once they have mended it:</span>}
          {offered.map((repair) => (
            <Button
              key={repair.action}
              variant={
                isAdvised && repair === likeliest && repair.allowed && SENDS.includes(repair.action)
                  ? "primary"
                  : "plain"
              }
              // It ends a sign-up for good, so it never stands where a repair just stood.
              className={repair.action === "reject" ? "ml-auto" : undefined}
              disabled={repairing.isBusy || !repair.allowed}
              onClick={() => repairing.start(repair)}
            >
              {repair.label}
            </Button>
          ))}
        </div>
      )}
    </>
  );
}

function Advice({ id, advice, messageIds, nextAttemptAt, movedTo, open }: PersonCase): ReactNode {
  return (
    <>
      {advice}{" "}
      {open && nextAttemptAt && Date.parse(nextAttemptAt) > Date.now() && (
        <>
          Next try <Ago time={nextAttemptAt} />.{" "}
        </>
      )}
      {movedTo ? (
        <TextLink href={withParams(`/people/${movedTo.personId}`, { verification: movedTo.verificationId })}>
          Open the new address
        </TextLink>
      ) : (
        messageIds.includes(id) && <TextLink href={`/messages/${id}`}>Timeline</TextLink>
      )}
    </>
  );
}

function Reply({ reply }: PersonCase): ReactNode {
  return (
    <div className="flex flex-wrap items-start justify-between gap-x-6 gap-y-2">
      <blockquote className="wrap-anywhere min-w-0 flex-1 basis-80 border-line-strong border-l-2 pl-3 leading-6">
        {reply}
      </blockquote>
      <CopyButton text={reply} label="Copy the reply" />
    </div>
  );
}

function Case({ item, repairing, children }: CaseProps & { children?: ReactNode }): ReactNode {
  return (
    <>
      <div className="-mb-3 px-4 pt-3.5 sm:pl-15">
        <Whose {...item} />
      </div>
      <Verdict tone={item.tone} sentence={item.headline}>
        <Advice {...item} />
      </Verdict>
      <div className="-mt-1 grid gap-2 px-4 pb-4 empty:hidden sm:pl-15">
        {item.lastRepair && (
          <p className="font-medium text-accent">
            {tellAction(item.lastRepair)} <Ago time={item.lastRepair.createdAt} />.
          </p>
        )}
        <Repairs item={item} repairing={repairing} />
        {children}
      </div>
    </>
  );
}

function OtherProblem(props: CaseProps): ReactNode {
  return (
    <li>
      <Case {...props}>
        <details>
          <summary className="w-fit rounded text-muted text-xs leading-7 hover:text-ink">A reply about this</summary>
          <Reply {...props.item} />
        </details>
      </Case>
    </li>
  );
}

function Folded({ item, repairing }: CaseProps): ReactNode {
  return (
    <li>
      <details className="group">
        <summary className="flex list-none gap-2 px-4 py-2.5 hover:bg-canvas">
          <ChevronRight className="mt-0.5 size-4 shrink-0 text-muted group-open:rotate-90" />
          <span className="wrap-anywhere min-w-0">
            {item.headline}
            <Whose {...item} />
          </span>
        </summary>
        <div className="grid gap-3 px-4 pb-4 pl-10">
          <p className="text-muted">
            <Advice {...item} />
          </p>
          <Repairs item={item} repairing={repairing} />
          <Reply {...item} />
        </div>
      </details>
    </li>
  );
}

/** The case that was asked about with its reply, then the other problems, and folded below them all the rest. */
export function Cases({ person: { cases, facts } }: { person: Person }): ReactNode {
  const repairing = useRepairing();
  const [first, ...others] = cases;
  const problems = others.filter(({ open }) => open);
  const rest = [...others, ...facts].filter(({ id, open }) => !open && id !== first?.id);
  return (
    <>
      <Card flush>
        {first ? (
          <>
            <Case item={first} repairing={repairing} />
            <div className="grid gap-2 border-t bg-canvas p-4 sm:pl-15">
              <h2 className="font-semibold">A reply for the ticket</h2>
              <Reply {...first} />
            </div>
          </>
        ) : (
          <Empty title="No mail for this address, and nothing that stops any" />
        )}
      </Card>
      {problems.length > 0 && (
        <Card flush title={plural(problems.length, first?.open ? "other open problem" : "open problem")}>
          <ul className="divide-y">
            {problems.map((item) => (
              <OtherProblem key={item.id} item={item} repairing={repairing} />
            ))}
          </ul>
        </Card>
      )}
      {rest.length > 0 && (
        <Card flush title="Also at this address">
          <ul className="divide-y">
            {rest.map((item) => (
              <Folded key={item.id} item={item} repairing={repairing} />
            ))}
          </ul>
        </Card>
      )}
      {repairing.dialog}
    </>
  );
}
