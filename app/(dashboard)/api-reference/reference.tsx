"use client";

import { Download } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import type { OpenApi, Operation } from "@/app/api/_http/openapi";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import { Input } from "@/components/ui/field";
import { Card, Empty, Page, Raw } from "@/components/ui/page";
import { FieldRow, Fields, type Named } from "./fields";
import { Guide, Paragraphs, Terms } from "./guide";

interface Entry extends Operation {
  method: string;
  path: string;
}

const FOR_APPS = ["messages", "verifications", "outgoing"];

const TONES: Record<string, Tone> = { get: "accent", post: "good", delete: "bad" };

function Section({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="min-w-0">
      <h3 className="border-b pb-1 font-semibold">{title}</h3>
      {children}
    </div>
  );
}

function Details({ entry, named }: { entry: Entry; named: Named }): ReactNode {
  const { parameters, requestBody, responses } = entry;
  const [status, answer] = Object.entries(responses)[0] ?? [];
  const [answerType = "no body", answerContent] = Object.entries(answer?.content ?? {})[0] ?? [];
  const refusals = Object.entries(responses).filter(([code]) => code.startsWith("4"));
  const [bodyType, body] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  return (
    <div className="grid grid-cols-1 items-start gap-x-8 gap-y-4 border-t bg-canvas p-4 lg:grid-cols-2">
      <div className="grid grid-cols-1 gap-4">
        <Paragraphs text={entry.description} />
        {entry["x-codeSamples"]?.map(({ label, source }) => (
          <div key={label} className="relative">
            <Raw>{source}</Raw>
            <div className="absolute right-1 bottom-1">
              <CopyButton iconOnly text={source} label={`Copy the ${label} line`} />
            </div>
          </div>
        ))}
        {parameters.length > 0 && (
          <Section title="Parameters">
            <ul className="divide-y">
              {parameters.map(({ name, description, schema, ...where }) => (
                <FieldRow
                  key={name}
                  name={name}
                  schema={{ ...schema, description }}
                  named={named}
                  note={where.required ? `required ${where.in}` : undefined}
                />
              ))}
            </ul>
          </Section>
        )}
        {body && (
          <Section title={`Body: ${bodyType}`}>
            <Fields schema={body.schema} named={named} markRequired />
          </Section>
        )}
      </div>
      <div className="grid grid-cols-1 gap-4">
        <Section title={`Answer ${status}: ${answerType}`}>
          {answerContent && <Fields schema={answerContent.schema} named={named} />}
        </Section>
        {refusals.length > 0 && (
          <Section title="Refusals">
            <Terms terms={refusals.map(([code, { description }]) => [code, description])} narrow />
          </Section>
        )}
      </div>
    </div>
  );
}

function Row({ entry, named }: { entry: Entry; named: Named }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="grid grid-cols-[3.75rem_minmax(0,1fr)] items-center gap-x-3 px-4 py-2 -outline-offset-2 hover:bg-canvas lg:grid-cols-[3.75rem_22rem_minmax(0,1fr)]">
        <span>
          <Badge tone={TONES[entry.method] ?? "warn"}>{entry.method.toUpperCase()}</Badge>
        </span>
        <code className="wrap-anywhere">{entry.path}</code>
        <span className="text-muted max-lg:col-start-2">{entry.summary}</span>
      </summary>
      {open && <Details entry={entry} named={named} />}
    </details>
  );
}

function Reference({
  document: { paths, webhooks, components },
  search,
}: {
  document: OpenApi;
  search: string;
}): ReactNode {
  const outgoing = Object.entries(webhooks).map(([kind, operations]) => [`${kind}.*`, operations] as const);
  const entries = [...Object.entries(paths), ...outgoing]
    .flatMap(([path, operations]) =>
      Object.entries(operations).map(([method, operation]): Entry => ({ ...operation, method, path })),
    )
    .filter(({ path, summary }) => `${path} ${summary}`.toLowerCase().includes(search.trim().toLowerCase()));
  entries.sort((a, b) => a.path.localeCompare(b.path) || b.method.localeCompare(a.method));
  if (entries.length === 0) return <Empty title="No route matches" />;
  const tags = new Set(entries.flatMap(({ tags }) => tags));
  return [...new Set([...FOR_APPS.filter((tag) => tags.has(tag)), ...tags])].map((tag) => (
    <Card key={tag} flush title={tag}>
      <div className="divide-y">
        {entries
          .filter(({ tags }) => tags.includes(tag))
          .map((entry) => (
            <Row key={entry.operationId} entry={entry} named={components.schemas} />
          ))}
      </div>
    </Card>
  ));
}

export function ReferencePage(): ReactNode {
  const query = useApi<OpenApi>("/openapi.json", undefined, { every: false });
  const [search, setSearch] = useQueryState("q", { defaultValue: "" });
  return (
    <Page
      title="API reference"
      description="Every route, with this installation's address, streams and templates."
      actions={
        <>
          <Input
            type="search"
            aria-label="Find a route"
            placeholder="Find a route"
            value={search}
            onChange={(event) => setSearch(event.target.value)}
          />
          <Button asChild>
            <a href="/api/v1/openapi.json" download>
              <Download /> openapi.json
            </a>
          </Button>
        </>
      }
    >
      <Loaded query={query}>
        {(document) => (
          <>
            {search.trim() === "" && <Guide sections={document["x-guide"]} />}
            <Reference document={document} search={search} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
