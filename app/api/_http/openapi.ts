import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { isResendPath, resendErrorView } from "@/app/api/resend/errors";
import { scopeAllows } from "@/lib/access/permissions";
import { PROBLEM_STATUS, type ProblemCode } from "@/lib/base/errors";
import { SCOPES } from "@/lib/base/roles";
import { messageView, verificationView } from "@/lib/ledger/messages/views";
import { suppressionView } from "@/lib/ledger/suppressions/suppression-view";
import type { Settings } from "@/lib/settings/settings";
import { WEBHOOK_TYPES } from "@/lib/settings/webhooks";
import manifest from "@/package.json";
import { CODE_MEANINGS } from "./codes";
import { curlOf } from "./curl";
import { fullPath, type Route } from "./definition";
import { asMarkdown, guideTo, type Section } from "./guide";
import { problemView } from "./problem";

export type Schema = z.core.JSONSchema.JSONSchema;
type Content = Record<string, { schema: Schema; example?: unknown }>;

export interface Parameter {
  name: string;
  in: "path" | "query" | "header";
  required: boolean;
  description?: string;
  schema: Schema;
}

export interface Operation {
  operationId: string;
  summary: string;
  description: string;
  "x-codeSamples"?: { lang: string; label: string; source: string }[];
  tags: string[];
  /** Alternatives. Empty if the route needs no key. */
  security: Record<string, string[]>[];
  parameters: Parameter[];
  requestBody?: { required: boolean; content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

export interface OpenApi {
  openapi: string;
  info: { title: string; version: string; description: string };
  /** `info.description`, for the dashboard. */
  "x-guide": Section[];
  servers: { url: string }[];
  paths: Record<string, Record<string, Operation>>;
  webhooks: Record<string, { post: Operation }>;
  components: { schemas: Record<string, Schema>; securitySchemes: Record<string, object> };
}

type Describe = (schema: z.ZodType, io: "input" | "output") => Schema;

/** Converts schemas, and collects in `named` each one that has an id. */
function describer(named: Record<string, Schema>): Describe {
  return (schema, io) => {
    // Wrapped, so that a named schema becomes a reference even at the top.
    const converted = z.toJSONSchema(z.object({ value: schema }), {
      io,
      override: ({ jsonSchema }) => {
        // An answer may gain fields, and a generated client must not refuse it then.
        if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
        if (jsonSchema.format) delete jsonSchema.pattern;
        delete jsonSchema.id;
      },
    });
    const { $defs, properties } = JSON.parse(
      JSON.stringify(converted).replaceAll('"#/$defs/', '"#/components/schemas/'),
    );
    Object.assign(named, $defs);
    return properties.value;
  };
}

function parametersOf({ path, query, idempotencyKey, once }: Route, describe: Describe): Parameter[] {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(
    ([, name = ""]): Parameter => ({ name, in: "path", required: true, schema: { type: "string" } }),
  );
  const { properties = {}, required = [] } = query ? describe(query, "input") : {};
  const inQuery = Object.entries(properties).map(([name, given]): Parameter => {
    const { description, ...schema } = given as Schema;
    return { name, in: "query", required: required.includes(name), description, schema };
  });
  const key: Parameter = {
    name: "Idempotency-Key",
    in: "header",
    required: idempotencyKey === "required",
    description: `${once ? "Makes the action happen once." : "Names what the mail is about, never the attempt."} The same request again is answered as before, with \`Idempotent-Replayed: true\`.`,
    schema: { type: "string", pattern: "^[!-~]{1,200}$" },
  };
  return [...inPath, ...(idempotencyKey || once ? [key] : []), ...inQuery];
}

function requestBodyOf(
  { body, accepts = body, takesFile, example }: Route,
  describe: Describe,
): Operation["requestBody"] {
  if (takesFile) return { required: true, content: { "application/octet-stream": { schema: {} } } };
  return (
    accepts && {
      required: !accepts.safeParse({}).success,
      content: { "application/json": { schema: describe(accepts, "input"), example: example?.body } },
    }
  );
}

function securityOf({ allow }: Route): Operation["security"] {
  if (allow === "anyone") return [];
  if (allow === "cron") return [{ cronSecret: [] }];
  return SCOPES.filter((scope) => allow.some((permission) => scopeAllows(scope, permission))).map((scope) => ({
    apiKey: [scope],
  }));
}

function whoMay(route: Route): string {
  if (route.allow === "anyone") return "Needs no API key.";
  if (route.allow === "cron") return "Needs `CRON_SECRET` as its bearer token.";
  return `Needs a key with the scope ${securityOf(route)
    .map(({ apiKey }) => `\`${apiKey}\``)
    .join(" or ")}.`;
}

/** The route's own refusals, and those that follow from its shape, by status. */
function refusalsOf(
  { allow, path, body, query, idempotencyKey, once, refuses = [] }: Route,
  content: Content,
): Operation["responses"] {
  const codes = new Set<ProblemCode>(refuses);
  if (allow !== "anyone") codes.add("unauthenticated").add("forbidden");
  if (path.includes("{")) codes.add("not_found");
  if (body || query) codes.add("invalid_field");
  if (idempotencyKey || once) codes.add("idempotency_conflict");
  const responses: Operation["responses"] = {};
  for (const code of codes) {
    const earlier = responses[PROBLEM_STATUS[code]]?.description;
    responses[PROBLEM_STATUS[code]] = {
      description: `${earlier ? `${earlier}\n\n` : ""}\`${code}\`: ${CODE_MEANINGS[code]}`,
      content,
    };
  }
  return responses;
}

function operationOf(route: Route, describe: Describe, url: string): Operation {
  const isResend = isResendPath(route.path);
  const problem: Content = isResend
    ? { "application/json": { schema: describe(resendErrorView, "output") } }
    : { "application/problem+json": { schema: describe(problemView, "output") } };
  const { method, path, summary, status = 200, answer, answerType } = route;
  const words = path
    .replace(/^\/api\//, "")
    .split(/\W+/)
    .filter(Boolean);
  const schema: Schema | undefined = answer ? describe(answer, "output") : answerType ? { type: "string" } : undefined;
  return {
    operationId: method.toLowerCase() + words.map((word) => word[0]?.toUpperCase() + word.slice(1)).join(""),
    summary,
    description: `${route.description ?? `${summary}.`}\n\n${whoMay(route)}`,
    "x-codeSamples": route.example && [{ lang: "Shell", label: "curl", source: curlOf(route, route.example, url) }],
    tags: path.replace(/^(\/api)?\//, "").split("/", 1),
    security: securityOf(route),
    parameters: parametersOf(route, describe),
    requestBody: requestBodyOf(route, describe),
    responses: {
      [status]: {
        description: STATUS_CODES[status] ?? "",
        content: schema && { [answerType ?? "application/json"]: { schema } },
      },
      ...(isResend ? {} : refusalsOf(route, problem)),
      default: {
        description: isResend ? "A refusal or failure, in Resend's shape" : "Any other refusal or failure (RFC 9457)",
        content: problem,
      },
    },
  };
}

const WEBHOOKS = {
  message: {
    summary: "A message entered a state",
    data: messageView,
  },
  verification: {
    summary: "A verification changed, or needs a new link of the app's own",
    data: verificationView.extend({
      email: z.string().optional().describe("With `verification.verified`: the address that was proved."),
    }),
  },
  suppression: {
    summary: "An address was suppressed, gained a cause, or was lifted. Only for an endpoint whose events name these",
    data: suppressionView.omit({ liftingAtProviders: true, providerLifts: true }).extend({ email: z.string() }),
  },
};

function webhooksOf(describe: Describe): OpenApi["webhooks"] {
  const signed = ["webhook-id", "webhook-timestamp", "webhook-signature"].map(
    (name): Parameter => ({ name, in: "header", required: true, schema: { type: "string" } }),
  );
  return Object.fromEntries(
    Object.entries(WEBHOOKS).map(([kind, { summary, data }]) => {
      const payload = z.object({
        type: z.enum(WEBHOOK_TYPES.filter((type) => type.startsWith(`${kind}.`))),
        timestamp: z.iso.datetime(),
        data,
      });
      const requestBody = { required: true, content: { "application/json": { schema: describe(payload, "output") } } };
      const responses = { "2XX": { description: "Taken. Any other answer is retried." } };
      return [
        kind,
        {
          post: {
            operationId: `${kind}Webhook`,
            summary,
            description:
              "Sent to your app, signed as Standard Webhooks describes. It can come twice, and out of order: know a repeat by `webhook-id`, and an older one by `data.version`.",
            tags: ["outgoing"],
            security: [],
            parameters: signed,
            requestBody,
            responses,
          },
        },
      ];
    }),
  );
}

/** OpenAPI 3.1, from the same definitions that serve the routes. */
export function describeApi(routes: readonly Route[], settings: Settings): OpenApi {
  const { url } = settings.environment;
  const guide = guideTo(settings);
  const schemas: Record<string, Schema> = {};
  const describe = describer(schemas);
  const paths: OpenApi["paths"] = {};
  for (const route of routes)
    paths[fullPath(route)] = {
      ...paths[fullPath(route)],
      [route.method.toLowerCase()]: operationOf(route, describe, url),
    };
  return {
    openapi: "3.1.0",
    info: {
      title: "Sendledger",
      version: manifest.version,
      description: `${manifest.description}\n\n${asMarkdown(guide)}`,
    },
    "x-guide": guide,
    servers: [{ url }],
    paths,
    webhooks: webhooksOf(describe),
    components: {
      schemas,
      securitySchemes: {
        apiKey: {
          type: "http",
          scheme: "bearer",
          description: "An API key with one of the scopes that the operation lists.",
        },
        cronSecret: { type: "http", scheme: "bearer", description: "The value of CRON_SECRET." },
      },
    },
  };
}
