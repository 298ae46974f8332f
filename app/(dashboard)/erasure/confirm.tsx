"use client";

import type { ReactNode } from "react";
import { useHasApps } from "@/components/app-filter";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { formatCount } from "@/components/format";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox } from "@/components/ui/field";
import { Facts } from "@/components/ui/page";
import type { ErasureView } from "@/lib/operations/maintenance/erase";

export interface Previewed {
  /** Exactly what the erasure is asked for. */
  whom: { address: string } | { accountId: string; app: string };
  /** The accounts at an address, or the addresses of an account. */
  whose: string[];
  counts: ErasureView;
}

const TAKES = {
  address: "All mail to this address goes, whatever its account.",
  account:
    "The account's mail goes, and finished mail with no account to an address that it verified or had notices at. Other accounts keep theirs.",
};

const FOR_BOTH =
  "Their notes go too, and mail that is still waiting is never sent. Mail to them that had copies loses its content, so the copies cannot be sent.";

interface ConfirmProps {
  previewed: Previewed;
  onErased(counts: ErasureView): void;
  onClose(): void;
}

export function Confirm({ previewed: { whom, whose, counts }, onErased, onClose }: ConfirmProps): ReactNode {
  const erase = useAction(() => api.post<ErasureView>("/erasures", whom), { inline: true, onDone: onErased });
  const hasApps = useHasApps();
  const way = "address" in whom ? "address" : "account";
  const list = whose.length === 0 ? null : whose.map((one) => <p key={one}>{one}</p>);
  return (
    <FormDialog
      title={`Erase this ${way}?`}
      description={`${TAKES[way]} ${FOR_BOTH}`}
      submit="Erase for good"
      variant="danger"
      action={erase}
      onSubmit={() => erase.mutate()}
      onClose={onClose}
    >
      <Facts
        facts={{
          ...("address" in whom
            ? { Address: <code>{whom.address}</code>, "Whose mail": list ?? "It names no account" }
            : { Account: <code>{whom.accountId}</code>, App: hasApps ? whom.app : null, "Mail to": list }),
          Messages: formatCount(counts.messages),
          Verifications: formatCount(counts.verifications),
          "Others' mail that stops": formatCount(counts.stops),
          Suppressions: counts.suppressions > 0 ? `${formatCount(counts.suppressions)}, kept without the address` : "0",
        }}
      />
      <Checkbox required>I understand that this cannot be undone</Checkbox>
    </FormDialog>
  );
}
