"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, withParams } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox } from "@/components/ui/field";
import { Ago } from "@/components/ui/time";
import type { KeyView } from "@/lib/access/api-keys";
import type { Grants } from "@/lib/access/remove-user";
import type { UserView } from "@/lib/access/users";

function Group({ title, children }: { title: string; children: ReactNode[] }): ReactNode {
  if (children.length === 0) return null;
  return (
    <section aria-label={title} className="grid gap-1.5">
      <h3 className="font-medium">{title}</h3>
      <ul className="wrap-anywhere divide-y rounded-md border *:px-3 *:py-1.5">{children}</ul>
    </section>
  );
}

const keyItem = ({ id, name, ending, scopes, usedAt }: KeyView): ReactNode => (
  <li key={id}>
    {name}
    <span className="block text-muted text-xs">
      slk_…{ending} · {scopes.join(", ")} · {usedAt ? "last used " : "never used"}
      {usedAt && <Ago time={usedAt} />}
    </span>
  </li>
);

export function RemoveUser({ user, onClose }: { user: UserView; onClose(): void }): ReactNode {
  const path = `/users/${user.id}/grants`;
  // Read once, since after the removal there is no such user to ask about.
  const grants = useQuery({ queryKey: [path], queryFn: () => api.get<Grants>(path), staleTime: "static", gcTime: 0 });
  const remove = useAction((revokeAllKeys: boolean) => api.delete(withParams(`/users/${user.id}`, { revokeAllKeys })), {
    inline: true,
    done: `Removed ${user.name}.`,
    onDone: onClose,
  });
  return (
    <FormDialog
      title={`Remove ${user.name}?`}
      description={`${user.email} is signed out at once. What they did stays in the audit log.`}
      submit="Remove"
      variant="danger"
      disabled={!grants.data}
      action={remove}
      onSubmit={({ revokeAllKeys }) => remove.mutate(revokeAllKeys === "on")}
      onClose={onClose}
    >
      <Loaded query={grants}>
        {({ keys, sendOnlyKeys, invitations }) => (
          <>
            <Group title="Their keys that will be revoked">{keys.map(keyItem)}</Group>
            <Group title="Their invitations that will be revoked">
              {invitations.map(({ id, name }) => (
                <li key={id}>{name}</li>
              ))}
            </Group>
            <Group title="Their keys that can only send, and will go on working">{sendOnlyKeys.map(keyItem)}</Group>
            {sendOnlyKeys.length > 0 && (
              <Checkbox name="revokeAllKeys">
                Revoke these too
                <span className="block text-muted text-xs">
                  An app that uses one cannot send until it has a new key.
                </span>
              </Checkbox>
            )}
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
