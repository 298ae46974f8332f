import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folderForTest } from "@/test/support/processes";
import { loadSettings } from "./load";

function load(text, env = {}) {
  const file = path.join(folderForTest(), "sendledger.yaml");
  writeFileSync(file, text);
  return loadSettings({ SENDLEDGER_CONFIG: file, ...env });
}

const POSTGRES = { DATABASE_URL: "postgres://db.example/mail", SENDLEDGER_SECRET: "s".repeat(32) };

test("a stream is merged key by key over the built-in one", () => {
  const { streams } = load("streams: { verification: { retry: { attempts: 9 } }, digest: }");
  expect(streams.verification).toMatchObject({
    priority: 1,
    whenUnsure: "resend",
    providers: ["sandbox"],
    retry: { attempts: 9, cap: 32_000 },
  });
  expect(streams.digest.retry).toEqual(streams.shipment.retry);
});

test("the environment fills in values of any type, whatever characters they hold", () => {
  const text = [
    "from: a@example.com",
    "providers:",
    "  main:",
    "    type: infrai",
    "    apiKey: $KEY",
    "    ratePerSecond: $RATE",
  ]
    .join("\n")
    .replace(/\$(\w+)/g, "$${$1}");
  expect(
    load(text, { KEY: '*a:#"b\n', RATE: "50", SENDLEDGER_URL: "https://mail.example" }).providers.main,
  ).toMatchObject({ apiKey: '*a:#"b', ratePerSecond: 50 });
  expect(() => load(text)).toThrow(/\{KEY\}, which is not set/);
});

test.each(["\r\n", "\r"])("a file saved with a byte-order mark and %j reads the same", (lineEnd) => {
  const text = "retention:\n  content: 3d\n";
  expect(load(`\ufeff# Ours\n${text}`.replaceAll("\n", lineEnd)).retention).toEqual(load(text).retention);
});

test("the file that init writes is valid", () => {
  expect(load(readFileSync("sendledger.example.yaml")).providers.main.type).toBe("sandbox");
});

test("INFRAI_API_KEY alone selects Infrai", () => {
  const env = {
    INFRAI_API_KEY: "key",
    EMAIL_API_BASE_URL: "http://127.0.0.1:9",
    SENDLEDGER_FROM: "a@example.com",
    SENDLEDGER_URL: "https://mail.example/",
  };
  expect(load("", env)).toMatchObject({
    providers: { infrai: { baseUrl: "http://127.0.0.1:9" } },
    environment: { publicUrl: "https://mail.example" },
  });
});

test.each([
  [
    "streams: { shipment: { retry: { cap: 1s } } }",
    {},
    "sendledger.yaml: streams.shipment.retry.cap is 1s, below retry.base (2s). Raise cap or lower base.",
  ],
  ["streams: { shipment: { retyr: {} } }", {}, 'streams.shipment has no key "retyr". Did you mean "retry"?'],
  ["streams: { shipment: { retry: { base: 2 } } }", {}, "streams.shipment.retry.base must be a duration"],
  ["streams: { shipment: { whenUnsure: resnd } }", {}, 'Did you mean "resend"?'],
  [
    "streams: { shipment: { providers: [sandbx] } }",
    {},
    'names "sandbx", which is not under providers. Did you mean "sandbox"?',
  ],
  ["streams: { verification: { unsubscribe: true } }", {}, "verification mail never offers it"],
  ["providers: { main: { type: infra } }", {}, 'Did you mean "infrai"?'],
  ["providers: { main: { type: infrai } }", {}, "providers.main.apiKey is required"],
  [
    "providers: { main: { type: infrai, apiKey: k } }",
    {},
    /from is required with a real provider[\s\S]*Set SENDLEDGER_PUBLIC_URL/,
  ],
  ["a: [", {}, "is not valid YAML"],
  ["", POSTGRES, "providers is required with DATABASE_URL"],
  ["", { ...POSTGRES, SENDLEDGER_SECRET: "" }, "SENDLEDGER_SECRET is required with DATABASE_URL"],
  ["", { SENDLEDGER_API_KEY: "short" }, "SENDLEDGER_API_KEY must be 32 characters or more"],
  ["", { PORT: "web" }, "PORT must be a whole number"],
])("%j with %j stops the start", (text, env, message) => {
  expect(() => load(text, env)).toThrow(message);
});
