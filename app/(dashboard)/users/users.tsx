"use client";

import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useAction, useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Input, Select } from "@/components/ui/field";
import { Menu } from "@/components/ui/menu";
import { Card, Empty, Facts, Page } from "@/components/ui/page";
import { type Secret, SecretDialog } from "@/components/ui/secret-dialog";
import type { Column } from "@/components/ui/table";
import { Ago } from "@/components/ui/time";
import type { UserView } from "@/lib/access/users";
import { ROLES, type Role } from "@/lib/base/roles";

const ROLE_WORDS: Record<Role, [name: string, may: string]> = {
  viewer: ["Viewer", "Reads the ledger, with addresses masked."],
  support: ["Support", "Also acts on one person's mail: resend, retry, reveal an address, lift a suppression."],
  oncall: ["On-call", "Also acts on many messages at once, pauses sending and handles alerts."],
  admin: ["Admin", "Also manages users and keys, lifts complaints, exports and erases."],
};

const roleOptions = ROLES.map((role) => (
  <option key={role} value={role}>
    {ROLE_WORDS[role][0]}
  </option>
));

const setupLink = (name: string, value: string): Secret => ({
  title: `Setup link for ${name}`,
  description: "Pass it on yourself. It sets their password, works once, lasts three days, and is not shown again.",
  value,
});

function AddUser({ onClose, onAdded }: { onClose(): void; onAdded(link: Secret): void }): ReactNode {
  const add = useAction(
    (fields: Record<string, string>) => api.post<UserView & { setupUrl: string }>("/users", fields),
    {
      inline: true,
      onDone: ({ name, setupUrl }) => {
        onClose();
        onAdded(setupLink(name, setupUrl));
      },
    },
  );
  return (
    <FormDialog
      title="Add a user"
      submit="Add user"
      action={add}
      onSubmit={(fields) => add.mutate(fields)}
      onClose={onClose}
    >
      <Field label="Name">
        <Input name="name" maxLength={80} autoComplete="off" required />
      </Field>
      <Field label="Email" hint="With single sign-on, the address that they have there.">
        <Input name="email" type="email" autoComplete="off" required />
      </Field>
      <Field label="Role">
        <Select name="role">{roleOptions}</Select>
      </Field>
    </FormDialog>
  );
}

function RemoveUser({ user, onClose }: { user: UserView; onClose(): void }): ReactNode {
  const remove = useAction(() => api.delete(`/users/${user.id}`), {
    inline: true,
    done: `Removed ${user.name}.`,
    onDone: onClose,
  });
  return (
    <FormDialog
      title={`Remove ${user.name}?`}
      description="They are signed out at once. What they did stays in the audit log."
      submit="Remove"
      variant="danger"
      action={remove}
      onSubmit={() => remove.mutate()}
      onClose={onClose}
    />
  );
}

export function UsersPage(): ReactNode {
  const list = useList<UserView>("/users");
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<UserView>();
  const [link, setLink] = useState<Secret>();
  const setRole = useAction(
    ({ id, role }: { id: string; role: string }) => api.patch<UserView>(`/users/${id}`, { role }),
    {
      done: ({ name, role }) => `${name} now has the ${ROLE_WORDS[role][0]} role.`,
    },
  );
  const newLink = useAction(
    async ({ id, name }: UserView) =>
      setupLink(name, (await api.post<{ setupUrl: string }>(`/users/${id}/setup-link`)).setupUrl),
    { onDone: setLink },
  );

  const columns: Column<UserView>[] = [
    { header: "Name", cell: ({ name }) => <span className="wrap-anywhere font-medium">{name}</span> },
    { header: "Email", from: "sm", cell: ({ email }) => email },
    {
      header: "Role",
      cell: ({ id, name, role }) => (
        <Select
          aria-label={`Role of ${name}`}
          value={role}
          onChange={(event) => setRole.mutate({ id, role: event.target.value })}
        >
          {roleOptions}
        </Select>
      ),
    },
    {
      header: "Last sign-in",
      from: "md",
      cell: ({ signedInAt }) => <span className="text-muted">{signedInAt ? <Ago time={signedInAt} /> : "Never"}</span>,
    },
    {
      header: "Actions",
      kind: "actions",
      cell: (user) => (
        <Menu
          label={`Actions for ${user.name}`}
          items={[
            { label: "Make a setup link", onSelect: () => newLink.mutate(user) },
            { label: "Remove", onSelect: () => setRemoving(user) },
          ]}
        />
      ),
    },
  ];
  return (
    <Page
      title="Users"
      description="Nobody can sign up: only the people listed here can sign in."
      actions={
        <Button variant="primary" onClick={() => setAdding(true)}>
          <Plus /> Add user
        </Button>
      }
    >
      <Card flush>
        <ListTable label="Users" list={list} columns={columns} empty={<Empty title="No users" />} />
      </Card>
      <Card title="Roles">
        <Facts facts={Object.fromEntries(Object.values(ROLE_WORDS))} />
      </Card>
      {adding && <AddUser onClose={() => setAdding(false)} onAdded={setLink} />}
      {removing && <RemoveUser user={removing} onClose={() => setRemoving(undefined)} />}
      {link && <SecretDialog {...link} onClose={() => setLink(undefined)} />}
    </Page>
  );
}
