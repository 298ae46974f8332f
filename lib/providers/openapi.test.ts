import { readFileSync } from "node:fs";
import { request as forward } from "node:http";
import { buffer } from "node:stream/consumers";
import Ajv from "ajv/dist/2020";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { adapterForTest, FULL_MAIL, httpServerForTest, providerForTest, WHOLE_MAIL } from "@/test/support/provider";
import { hasSharedData, sharedPath } from "@/test/support/shared-data";
import { atOnce } from "./common/findings";

const VENDORS = {
  sendgrid: {
    files: ["sendgrid/tsg_mail_v3.json", "sendgrid/tsg_suppressions_v3.json"],
    // SendGrid describes these in files that are not among the test data.
    undescribed: /^\/v3\/(logs|scopes)/,
    noTracking: { tracking_settings: { click_tracking: { enable: false }, open_tracking: { enable: false } } },
  },
  mailgun: { files: ["mailgun/openapi.yaml"], noTracking: { "o:tracking": "no" } },
  resend: { files: ["resend/resend.json"], noTracking: {} },
};

function readDocument(file) {
  const text = readFileSync(sharedPath(`openapi/${file}`), "utf8");
  return file.endsWith(".json") ? JSON.parse(text) : parse(text);
}

async function readBody(bytes, type) {
  if (!type?.startsWith("multipart/")) return bytes.length > 0 ? JSON.parse(bytes.toString()) : undefined;
  const form = await new Response(bytes, { headers: { "content-type": type } }).formData();
  // A form does not say which of its fields are lists.
  const lists = ["to", "cc", "bcc", "attachment", "inline"].map((name) => [name, form.getAll(name).map(String)]);
  return Object.fromEntries([...form, ...lists]);
}

/** Makes every kind of request that the adapter has, through a proxy that keeps them. */
async function everyRequestOf(type) {
  const { fake, clock } = await providerForTest(type);
  const requests = [];
  const baseUrl = await httpServerForTest(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const bytes = await buffer(incoming);
    const media = headers["content-type"];
    requests.push({
      method,
      url: new URL(url, fake.url),
      media: media?.split(";")[0],
      body: await readBody(bytes, media),
    });
    const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    forward(fake.url + url, { method, headers }, pass).end(bytes);
  });
  const { provider, send } = adapterForTest({ ...fake.settings, baseUrl }, clock);
  const { to, from } = FULL_MAIL;
  const { providerMessageId } = await send(WHOLE_MAIL);
  const sent = { tag: "tag-1", to, since: clock.now() };
  await provider.readFeed?.({ checkpoint: null, since: sent.since }, atOnce);
  await provider.eventsOf?.(providerMessageId, atOnce, sent);
  await provider.search(sent, atOnce);
  await provider.suppressions.check(to, atOnce);
  for await (const entry of provider.suppressions.list(atOnce)) expect.unreachable(entry.address);
  await provider.suppressions.lift(to, atOnce);
  await provider.diagnose(from);
  return requests;
}

/** What the vendor's documents have against a request. A field or a parameter that they do not name is a fault. */
function faultsOf(documents, { method, url, media, body }) {
  const fits = (path) => new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`).test(url.pathname);
  const [{ operation, components } = {}] = documents.flatMap(({ paths, components }) =>
    Object.keys(paths)
      .filter((path) => fits(path) && paths[path][method.toLowerCase()])
      .map((path) => ({ operation: paths[path][method.toLowerCase()], components })),
  );
  if (!operation) return ["no such operation"];
  const check = (schema, value, coerceTypes) => {
    const ajv = addFormats(new Ajv({ strict: false, allErrors: true, logger: false, coerceTypes }));
    return ajv.validate({ ...schema, components }, value) ? [] : ajv.errors;
  };
  const follow = (part) =>
    part.$ref
      ?.split("/")
      .slice(1)
      .reduce((node, key) => node[key], { components }) ?? part;
  const inQuery = (operation.parameters ?? []).map(follow).filter((parameter) => parameter.in === "query");
  const query = {
    properties: Object.fromEntries(inQuery.map(({ name, schema }) => [name, schema])),
    additionalProperties: false,
  };
  // Mailgun's document shows a custom header and a variable by one example of each.
  const closed = { patternProperties: { "^[hv]:": { type: "string" } }, unevaluatedProperties: false };
  return [
    ...check(query, Object.fromEntries(url.searchParams), true),
    ...(body ? check({ allOf: [follow(operation.requestBody).content[media].schema], ...closed }, body, false) : []),
  ];
}

test.skipIf(!hasSharedData).each(Object.entries(VENDORS))(
  "%s's requests fit the vendor's own OpenAPI document",
  async (type, { files, undescribed, noTracking }) => {
    const documents = files.map(readDocument);
    const requests = (await everyRequestOf(type)).filter(({ url }) => !undescribed?.test(url.pathname));
    for (const request of requests) {
      expect.soft(faultsOf(documents, request), `${request.method} ${request.url.pathname}`).toEqual([]);
    }
    const [send] = requests;
    expect(send.body).toMatchObject(noTracking);
    expect(faultsOf(documents, { ...send, body: { ...send.body, subject: 1 } })).not.toEqual([]);
  },
);
