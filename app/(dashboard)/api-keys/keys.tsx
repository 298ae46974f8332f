"use client";

import { KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { AppSelect, useHasApps } from "@/components/app-filter";
import { api } from "@/components/data/api";
import { useAction, useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { DAY } from "@/components/format";
import { useInstallation } from "@/components/shell/installation";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox, Field, Input, Select } from "@/components/ui/field";
import { Card, Empty, Page } from "@/components/ui/page";
import { SecretDialog } from "@/components/ui/secret-dialog";
import type { Column } from "@/components/ui/table";
import { Ago, useNow } from "@/components/ui/time";
import type { KeyView } from "@/lib/access/api-keys";
import { SCOPES, type Scope } from "@/lib/base/roles";
import { DEFAULT_APP } from "@/lib/policy/apps";

const SCOPE_WORDS: Record<Scope, string> = {
  send: "Create messages and verifications, and read or close one by id. All that an app needs.",
  read: "Lists, signals and metrics.",
  resolve: "Retry, close, pause and lift, one at a time or in bulk. It can also reveal full addresses.",
  admin: "Everything: users, keys, full addresses, exports and erasure.",
};

const LIFETIMES = { Never: "", "In 7 days": 7, "In 30 days": 30, "In 90 days": 90, "In a year": 365 };

const daysFromNow = (days: number): string | undefined =>
  days ? new Date(Date.now() + days * DAY).toISOString() : undefined;

/** A key that replaces another often has its name. */
const nameKey = ({ name, ending }: KeyView): string => `${name} (slk_…${ending})`;

function Expiry({ expiresAt }: KeyView): ReactNode {
  const now = useNow();
  if (!expiresAt) return null;
  const left = Date.parse(expiresAt) - now;
  if (left <= 0) return <Badge tone="bad">Expired</Badge>;
  return (
    <Badge tone={left < 7 * DAY ? "warn" : "plain"}>
      <span>
        expires <Ago time={expiresAt} />
      </span>
    </Badge>
  );
}

function CreateKey({ onClose }: { onClose(): void }): ReactNode {
  const hasApps = useHasApps();
  const [app, setApp] = useState("");
  const streams = useInstallation().appStreams[app || DEFAULT_APP] ?? [];
  const create = useAction(
    (form: FormData) =>
      api.post<{ key: string }>("/api-keys", {
        name: form.get("name"),
        scopes: form.getAll("scopes"),
        app: form.get("app") || undefined,
        stream: form.get("stream") || undefined,
        expiresAt: daysFromNow(Number(form.get("days"))),
      }),
    { inline: true },
  );
  if (create.data) {
    return (
      <SecretDialog
        title="Your new key"
        description="Copy it now. It is not stored, so it cannot be shown again."
        value={create.data.key}
        onClose={onClose}
      />
    );
  }
  return (
    <FormDialog
      title="Create an API key"
      submit="Create key"
      action={create}
      onSubmit={(_, form) => create.mutate(form)}
      onClose={onClose}
    >
      <Field label="Name" hint="What uses it. The audit log shows this name.">
        <Input name="name" maxLength={80} autoComplete="off" required />
      </Field>
      <fieldset className="grid gap-2.5">
        <legend className="mb-2 font-medium">Scopes</legend>
        {SCOPES.map((scope) => (
          <Checkbox key={scope} name="scopes" value={scope} defaultChecked={scope === "send"}>
            <span className="font-medium">{scope}</span>
            <span className="block text-muted text-xs">{SCOPE_WORDS[scope]}</span>
          </Checkbox>
        ))}
      </fieldset>
      {hasApps && (
        <Field label="App" hint="A key that is bound to an app sends as that app, and sees only its records.">
          <AppSelect name="app" value={app} onChange={({ target }) => setApp(target.value)}>
            <option value="">None: it sees every app</option>
          </AppSelect>
        </Field>
      )}
      <Field label="Stream" hint="For mail that names none: by SMTP under any user name, or from a Resend client.">
        <Select name="stream">
          <option value="">None</option>
          {streams.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      </Field>
      <Field label="Expires">
        <Select name="days">
          {Object.entries(LIFETIMES).map(([label, days]) => (
            <option key={label} value={days}>
              {label}
            </option>
          ))}
        </Select>
      </Field>
    </FormDialog>
  );
}

function RevokeKey({ onClose, ...key }: KeyView & { onClose(): void }): ReactNode {
  const name = nameKey(key);
  const revoke = useAction(() => api.delete(`/api-keys/${key.id}`), {
    inline: true,
    done: `Revoked ${name}.`,
    onDone: onClose,
  });
  return (
    <FormDialog
      title={`Revoke ${name}?`}
      description="Every request with this key is refused from now on. Mail that it already queued is still sent."
      submit="Revoke"
      variant="danger"
      action={revoke}
      onSubmit={() => revoke.mutate()}
      onClose={onClose}
    />
  );
}

export function KeysPage(): ReactNode {
  const list = useList<KeyView>("/api-keys");
  const [creating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<KeyView>();
  const columns: Column<KeyView>[] = [
    {
      header: "Name",
      cell: (key) => (
        <div className="flex flex-wrap items-center gap-x-2 max-sm:max-w-[34vw]">
          <span className="wrap-anywhere min-w-0 font-medium">{key.name}</span>
          {!key.revokedAt && <Expiry {...key} />}
          <code className="basis-full text-muted text-xs">slk_…{key.ending}</code>
        </div>
      ),
    },
    {
      header: "Scopes",
      cell: ({ scopes, app, stream, sandboxOnly }) => (
        <span className="flex flex-wrap gap-1">
          {scopes.map((scope) => (
            <Badge key={scope}>{scope}</Badge>
          ))}
          {app && <Badge tone="accent">{app} only</Badge>}
          {stream && <Badge tone="accent">stream {stream}</Badge>}
          {sandboxOnly && <Badge tone="warn">sandbox only</Badge>}
        </span>
      ),
    },
    {
      header: "Created",
      from: "lg",
      cell: ({ createdAt, createdBy }) => (
        <span className="text-muted">
          <Ago time={createdAt} />
          {createdBy && <span className="wrap-anywhere block text-xs">by {createdBy.name}</span>}
        </span>
      ),
    },
    {
      header: "Last used",
      from: "sm",
      cell: ({ usedAt }) => <span className="text-muted">{usedAt ? <Ago time={usedAt} /> : "Never"}</span>,
    },
    {
      header: "Actions",
      kind: "actions",
      cell: (key) =>
        key.revokedAt ? (
          <Badge tone="bad">Revoked</Badge>
        ) : (
          <Button size="small" aria-label={`Revoke ${nameKey(key)}`} onClick={() => setRevoking(key)}>
            Revoke
          </Button>
        ),
    },
  ];
  const empty = (
    <Empty icon={KeyRound} title="No API keys">
      Create one with the send scope for each app that sends mail.
    </Empty>
  );
  return (
    <Page
      title="API keys"
      description="An app sends its key as a bearer token. SENDLEDGER_API_KEY, if it is set, has every scope and is not listed."
      actions={
        <Button variant="primary" onClick={() => setCreating(true)}>
          <Plus /> Create key
        </Button>
      }
    >
      <Card flush>
        <ListTable label="API keys" list={list} columns={columns} empty={empty} />
      </Card>
      {creating && <CreateKey onClose={() => setCreating(false)} />}
      {revoking && <RevokeKey {...revoking} onClose={() => setRevoking(undefined)} />}
    </Page>
  );
}
