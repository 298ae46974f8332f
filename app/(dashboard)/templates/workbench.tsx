"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { Send } from "lucide-react";
import Link from "next/link";
import { parseAsString, useQueryStates } from "nuqs";
import { type ReactNode, useEffect, useState } from "react";
import { useAppFilter } from "@/components/app-filter";
import { type ApiError, api, withParams } from "@/components/data/api";
import { formatSpan } from "@/components/format";
import { MailFrame } from "@/components/messages/mail-frame";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { Field, Select, Textarea } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Card, Facts, Raw } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import type { CheckedTemplate } from "@/lib/intake/templates/check";
import type { Preview } from "@/lib/intake/templates/preview";
import { SendTest } from "./send-test";

export const useChoice = () =>
  useQueryStates({
    name: parseAsString,
    locale: parseAsString,
    zone: parseAsString.withDefault("UTC"),
    part: parseAsString.withDefault("html"),
  });

const PARTS = [
  { value: "html", label: "HTML" },
  { value: "text", label: "Text" },
];
const TYPING_PAUSE_MS = 300;

function useAfterPause<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setSettled, TYPING_PAUSE_MS, value);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

function readData(text: string): { data?: object; error?: string } {
  try {
    const data: unknown = JSON.parse(text.trim() || "{}");
    const isObject = typeof data === "object" && data !== null && !Array.isArray(data);
    return isObject ? { data } : { error: "Give one object, in braces." };
  } catch (error) {
    return { error: `This is not JSON yet. ${(error as Error).message}` };
  }
}

function Rendered({ name, mail, outdated }: { name: string; mail: Preview; outdated: boolean }): ReactNode {
  const [{ part }, choose] = useChoice();
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-2 border-t pt-3">
        <p className="wrap-anywhere min-w-0 font-medium">
          <span className="font-normal text-muted">{outdated ? "Last good subject" : "Subject"}</span> {mail.subject}
        </p>
        {mail.html && <Tabs label="Part" tabs={PARTS} value={part} onChange={(part) => choose({ part })} />}
      </div>
      {mail.html && part === "html" ? (
        <div className={clsx(outdated && "opacity-50")}>
          <MailFrame title={`Sample of ${name}`} html={mail.html} />
        </div>
      ) : (
        <Raw>{mail.text ?? "This mail has no text part."}</Raw>
      )}
    </>
  );
}

/** One template, rendered with data that a person can change. Nothing that is typed here is stored. */
export function Workbench({ name, variants, problems, linkLifetimeSeconds, sampleData }: CheckedTemplate): ReactNode {
  const [{ locale: chosen, zone: timeZone }, choose] = useChoice();
  const variant = variants.find((one) => one.locale === (chosen ?? "en")) ?? variants[0];
  const [edited, setEdited] = useState<string | null>(null);
  const [sending, setSending] = useState(false);
  const canSend = useCan("send");
  const ofApp = useAppFilter();
  const sample = JSON.stringify(sampleData, null, 2);
  const typed = edited ?? sample;
  const settled = useAfterPause(typed);
  const { data, error } = readData(settled);
  const asked = { data, locale: variant?.locale, timeZone };
  const preview = useQuery<Preview, ApiError>({
    queryKey: ["preview", ofApp, name, variant?.version, asked],
    queryFn: () => api.post(withParams(`/templates/${encodeURIComponent(name)}/preview`, ofApp), asked),
    enabled: Boolean(data && variant),
    placeholderData: keepPreviousData,
    retry: false,
  });
  const fault = error ?? preview.error?.message;
  const isListed = problems.some((problem) => fault && problem.startsWith(fault));
  const zones = new Set(["UTC", timeZone, ...Intl.supportedValuesOf("timeZone")]);

  return (
    <Card
      title={name}
      actions={
        canSend && (
          <Button disabled={Boolean(fault) || settled !== typed || !preview.data} onClick={() => setSending(true)}>
            <Send /> Send a test
          </Button>
        )
      }
    >
      {problems.map((problem) => (
        <Notice key={problem} tone="bad">
          {problem}
        </Notice>
      ))}
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[minmax(0,1fr)_17rem]">
        <div className="grid grid-cols-1 gap-2">
          <Field
            label="Data"
            error={isListed ? undefined : fault}
            hint="It starts as sample.json. Changes here are not saved."
          >
            <Textarea
              rows={10}
              spellCheck={false}
              className="font-mono text-xs leading-5"
              value={typed}
              onChange={({ target }) => setEdited(target.value)}
            />
          </Field>
          {edited !== null && (
            <Button size="small" className="justify-self-start" onClick={() => setEdited(null)}>
              Back to the sample
            </Button>
          )}
        </div>
        <div className="grid grid-cols-1 gap-3">
          <Field label="Locale">
            <Select value={variant?.locale ?? ""} onChange={({ target }) => choose({ locale: target.value })}>
              {variants.map(({ locale }) => (
                <option key={locale}>{locale}</option>
              ))}
            </Select>
          </Field>
          <Field label="Time zone">
            <Select value={timeZone} onChange={({ target }) => choose({ zone: target.value })}>
              {[...zones].map((zone) => (
                <option key={zone}>{zone}</option>
              ))}
            </Select>
          </Field>
          <Facts
            facts={{
              Version: variant && <code>{variant.version}</code>,
              "Link lifetime": linkLifetimeSeconds && formatSpan(linkLifetimeSeconds * 1000),
              "Sent with it": (
                <Link className="link" href={withParams("/messages", { template: name, ...ofApp })}>
                  See the messages
                </Link>
              ),
            }}
          />
        </div>
      </div>
      {preview.data && <Rendered name={name} mail={preview.data} outdated={Boolean(fault)} />}
      {sending && <SendTest content={{ template: name, ...asked }} onClose={() => setSending(false)} />}
    </Card>
  );
}
