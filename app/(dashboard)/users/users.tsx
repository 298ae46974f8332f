"use client";

import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useAction, useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { useInstallation } from "@/components/shell/installation";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Input, Select } from "@/components/ui/field";
import { Breakable } from "@/components/ui/links";
import { Menu } from "@/components/ui/menu";
import { Card, Empty, Facts, Page } from "@/components/ui/page";
import { type Secret, SecretDialog } from "@/components/ui/secret-dialog";
import type { Column } from "@/components/ui/table";
import { Ago } from "@/components/ui/time";
import type { ListedUser, UserView } from "@/lib/access/users";
import { ROLES, type Role } from "@/lib/base/roles";
import { RemoveUser } from "./remove-user";

const ROLE_WORDS: Record<Role, [name: string, may: string]> = {
  viewer: ["Viewer", "Reads about all mail, with addresses masked."],
  support: ["Support", "Also acts on one person's mail: resend, retry, reveal an address, lift a suppression."],
  oncall: ["On-call", "Also acts on many messages at once, pauses sending and handles alerts."],
  admin: ["Admin", "Also manages users and keys, lifts complaints, exports and erases."],
};

const roleOptions = ROLES.map((role) => (
  <option key={role} value={role}>
    {ROLE_WORDS[role][0]}
  </option>
));

const setupLink = ({ name, email }: UserView, value: string): Secret => ({
  title: `Setup link for ${name}`,
  description: `Pass it on to ${email} yourself. It sets their password, works once, lasts three days, and is not shown again.`,
  value,
});

function AddUser({ onClose, onAdded }: { onClose(): void; onAdded(link: Secret): void }): ReactNode {
  const add = useAction(
    (fields: Record<string, string>) => api.post<UserView & { setupUrl: string }>("/users", fields),
    {
      inline: true,
      onDone: (user) => {
        onClose();
        onAdded(setupLink(user, user.setupUrl));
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

function ChangeRole({ user, role, onClose }: { user: UserView; role: Role; onClose(): void }): ReactNode {
  const change = useAction((chosen: Role) => api.patch<UserView>(`/users/${user.id}`, { role: chosen }), {
    inline: true,
    done: (changed) => `${changed.name} now has the ${ROLE_WORDS[changed.role][0]} role.`,
    onDone: onClose,
  });
  const [chosen, setChosen] = useState(role);
  return (
    <FormDialog
      title={`Change the role of ${user.name}?`}
      description={`${user.email} has the role ${ROLE_WORDS[user.role][0]} now. The change holds at once, on pages that are open too.`}
      submit="Change role"
      disabled={chosen === user.role}
      action={change}
      onSubmit={() => change.mutate(chosen)}
      onClose={onClose}
    >
      <Field label="New role" hint={ROLE_WORDS[chosen][1]}>
        <Select value={chosen} onChange={({ target }) => setChosen(target.value as Role)}>
          {roleOptions}
        </Select>
      </Field>
    </FormDialog>
  );
}

export function UsersPage(): ReactNode {
  const list = useList<ListedUser>("/users");
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<UserView>();
  const { passwords } = useInstallation();
  const [changing, setChanging] = useState<{ user: UserView; role: Role }>();
  const [link, setLink] = useState<Secret>();
  const newLink = useAction(
    async (user: UserView) =>
      setupLink(user, (await api.post<{ setupUrl: string }>(`/users/${user.id}/setup-link`)).setupUrl),
    { onDone: setLink },
  );

  const columns: Column<ListedUser>[] = [
    {
      header: "Name",
      cell: ({ name, email, canSignIn, invitationRevoked }) => (
        <div className="flex flex-wrap items-center gap-x-2 max-sm:max-w-[34vw]">
          <span className="wrap-anywhere min-w-0 font-medium">{name}</span>
          {!canSignIn && <Badge tone="warn">{invitationRevoked ? "Invitation revoked" : "Invited"}</Badge>}
          <span className="wrap-anywhere basis-full text-muted text-xs sm:hidden">
            <Breakable>{email}</Breakable>
          </span>
        </div>
      ),
    },
    { header: "Email", from: "sm", cell: ({ email }) => <span className="wrap-anywhere">{email}</span> },
    {
      header: "Role",
      cell: (user) => (
        <Select
          className="w-28"
          aria-label={`Role of ${user.name}, ${user.email}`}
          value={user.role}
          onChange={({ target }) => setChanging({ user, role: target.value as Role })}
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
          label={`Actions for ${user.name}, ${user.email}`}
          items={[
            ...(passwords || user.invitationRevoked
              ? [{ label: passwords ? "Make a setup link" : "Invite again", onSelect: () => newLink.mutate(user) }]
              : []),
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
      {changing && <ChangeRole {...changing} onClose={() => setChanging(undefined)} />}
      {link && passwords && <SecretDialog {...link} onClose={() => setLink(undefined)} />}
    </Page>
  );
}
