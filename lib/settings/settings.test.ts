import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folderForTest } from "@/test/support/processes";
import { loadDotenv } from "./dotenv";
import { loadSettings } from "./load";
import { relayOf } from "./smtp";
import { summarize } from "./summary";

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
  ["recipients:\r\n  allow:\r\n    - @example.com", {}, "line 3 that starts with @. Put it in quotes"],
  ["brand:\n  color: #0b5cad", {}, "brand.color must be a colour in quotes"],
  ["brand: { color: blue }", {}, "brand.color must be a colour in quotes"],
  ["", POSTGRES, "providers is required with DATABASE_URL"],
  ["", { ...POSTGRES, SENDLEDGER_SECRET: "" }, "SENDLEDGER_SECRET is required with DATABASE_URL"],
  ["", { SENDLEDGER_API_KEY: "short" }, "SENDLEDGER_API_KEY must be 32 characters or more"],
  ["", { PORT: "web" }, "PORT must be a whole number"],
])("%j with %j stops the start", (text, env, message) => {
  expect(() => load(text, env)).toThrow(message);
});

const relay = (keys, env = {}) =>
  load(`from: a@shop.example\nproviders: { relay: { type: smtp, ${keys} } }`, {
    SENDLEDGER_URL: "http://10.0.0.1",
    ...env,
  });

test.each([
  ["url: 'smtp://ann:pa#ss@mail.example:587'", "url has a password with #, / or ? in it. Percent-encode"],
  ["url: 'smtp://ann:123/x@mail.example'", "or give host, port, user and password"],
  ["url: 'smtp://ann:p@ss?x@mail.example'", "has a password with"],
  ["url: 'smtp://ann:%ff@mail.example'", "has a % that starts no escape"],
  ["port: 25", "host is required, or else url"],
  ["url: 'smtp://a.example', host: b.example", "host and url do not go together"],
  ["host: 'a.example:25'", "host must be a host's name alone"],
  ["url: 'smtps://a.example', tls: none", "smtps:// starts with TLS"],
  ["host: a.example, tls: none, requireTls: true", "requireTls contradicts tls"],
  ["host: a.example, password: x", "user is required with password"],
  ["host: a.example, user: ann, password: 0123", "password must be text. Put it in quotes"],
  ["host: a.example, user: ann, oauth2: { tokenUrl: 'https://id.example', clientId: a }", "clientSecret is required"],
])("a relay with %s is refused", (keys, message) => expect(() => relay(keys)).toThrow(message));

test.each([
  ["url: 'smtp://ann:p%23s@mail.example'", { port: 587, tls: "starttls", user: "ann", password: "p#s" }],
  ["host: mail.example, user: ann, password: 'p#s/%41'", { port: 587, tls: "starttls", password: "p#s/%41" }],
  ["host: mail.example, port: 465", { tls: "implicit" }],
  ["host: localhost, port: '25', user: ann, password: x", { port: 25, tls: "optional" }],
  ["url: 'smtp://mail.example?name=app.example'", { helloName: "app.example" }],
  ["host: mail.example", { helloName: expect.stringMatching(/^[a-z\d.-]+\.[a-z]+$/i) }],
])("a relay with %s is %j", (keys, expected) => expect(relayOf(relay(keys).providers.relay)).toMatchObject(expected));

test("the start names the database and the providers, warns of what is not taken as written, and shows no secret", () => {
  expect(summarize(load(""))).toMatch(/^Database: embedded, in .*DATABASE_URL is not set.*\nProviders: sandbox/);
  const DATABASE_URL = "postgres://ann:hunter2@db.example:6543/mail?schema=app&connection_limit=1&password=hunter2";
  expect(
    summarize(relay("url: 'smtp://a:hunter2@b.example?pool=true'", { ...POSTGRES, DATABASE_URL })).split("\n"),
  ).toEqual([
    "Database: Postgres at db.example:6543/mail, schema app",
    "Providers: relay (smtp)",
    "Warning: connection_limit in DATABASE_URL is 1, too few connections to work with. Up to 6 will be used.",
    expect.stringContaining("providers.relay.url has a query that is not read: pool."),
  ]);
});

test("the dashboard's address may have no path, and that of links may", () => {
  expect(() => load("", { SENDLEDGER_URL: "https://example.com/mail" })).toThrow(
    /must have no path.*SENDLEDGER_PUBLIC_URL/,
  );
  const { environment } = load("", { SENDLEDGER_PUBLIC_URL: "https://example.com/mail/" });
  expect(environment.publicUrl).toBe("https://example.com/mail");
});

test("a mounted secret is read less its final line break, is never read as settings, and a bad one is named", () => {
  const folder = folderForTest();
  const withPassword = (content, name = "password") => {
    if (content !== undefined) writeFileSync(path.join(folder, name), content);
    const file = path.join(folder, "sendledger.yaml");
    writeFileSync(
      file,
      `from: a@example.com\nproviders:\n  relay:\n    type: smtp\n    host: a.example\n    user: ann\n    password: \${file:${name}}`,
    );
    return loadSettings({ SENDLEDGER_CONFIG: file, SENDLEDGER_URL: "https://ledger.test" }).providers.relay.password;
  };
  for (const ending of ["", "\n", "\r\n"]) expect(withPassword(` a: #\${PORT} ${ending}`)).toBe(` a: #\${PORT} `);
  expect(() => withPassword("\n")).toThrow("{file:password}, which is empty");
  expect(() => withPassword(undefined, "absent")).toThrow("{file:absent}, which cannot be read (ENOENT)");
});

function dotenv(content, variables = {}) {
  const file = path.join(folderForTest(), ".env");
  writeFileSync(file, content);
  loadDotenv(file, variables);
  return variables;
}

test.each(["\ufeffA=1\nB='pa#ss'", '  \t \nA=1\r\n   \r\nB="pa#ss"\r\n', "# Ours\rexport A = 1 # one\r\tB='pa#ss'  "])(
  ".env saved as %j loses nothing",
  (text) => expect(dotenv(text)).toEqual({ A: "1", B: "pa#ss" }),
);

test(".env yields to the environment, and one in another encoding is refused", () => {
  expect(dotenv("A=1\nB=2\nC=pa#ss", { A: "0", B: "" })).toEqual({ A: "0", B: "", C: "pa" });
  expect(() => dotenv(Buffer.from("\ufeffA=1", "utf16le"))).toThrow("Save it as UTF-8");
  expect(() => dotenv(Buffer.from("A=pä", "latin1"))).toThrow("A is not UTF-8");
});

test("a no-break space that breaks the file is named", () =>
  expect(() => load("from: a@example.com\nretention:\u00a0{}\nstreams: {}")).toThrow("a no-break space in line 2"));

test("sign-in keeps its secrecy, priority and cap whatever else is set, and cannot be told not to", () => {
  for (const written of ["{ providers: [sandbox] }", "{}", ""])
    expect(load(`streams:\n  sign-in: ${written}`).streams["sign-in"]).toEqual(load("").streams["sign-in"]);
  expect(load("").streams["sign-in"]).toMatchObject({ secret: true, priority: 1, perRecipient: { max: 10 } });
  expect(() => load("streams: { sign-in: { secret: false } }")).toThrow("streams.sign-in.secret cannot be off");
});

test("an app inherits the logo only with the name that it stands for", () => {
  const { apps } = load(`
    brand: { name: Example, logoUrl: "https://example.com/logo.png" }
    apps:
      shop: { brand: { name: Shop } }
      blog: { brand: { name: Blog, logoUrl: "https://blog.example/logo.png" } }
      admin: { brand: { color: "#000" } }`);
  expect(["shop", "blog", "admin", "default"].map((name) => apps[name].own.brand.logoUrl)).toEqual([
    undefined,
    "https://blog.example/logo.png",
    "https://example.com/logo.png",
    "https://example.com/logo.png",
  ]);
});
