import { z } from "zod";
import { atOnce, checking, ok, problem, warning } from "../common/findings";
import { maybe } from "../common/json";
import type { Api } from "../http/api";
import type { Finding } from "../provider";

const named = z.array(z.object({ name: z.string(), required: maybe(z.boolean()) }));
const jsonSchema = z
  .object({ properties: z.record(z.string(), z.unknown()), required: z.array(z.string()).default([]) })
  .transform(({ properties, required }) =>
    Object.keys(properties).map((name) => ({ name, required: required.includes(name) })),
  );
/** The document's layout is not published, so its parameters are read as a list or as a JSON Schema. */
const parameters = maybe(z.union([named, jsonSchema]));
const contract = z.object({ params: parameters, parameters });
const discovery = contract.extend({ data: maybe(contract) });

async function checkContract(api: Api, sent: readonly string[]): Promise<Finding> {
  const document = await api.find({ path: "/v1/discovery/email.send" }, discovery, atOnce);
  const source = document?.data ?? document;
  const listed = source?.params ?? source?.parameters;
  if (!listed) {
    const fix = `Compare GET /v1/discovery/email.send with the fields that we send: ${sent.join(", ")}.`;
    return warning("contract", "Infrai's discovery document is missing or lists no parameters that we can read.", fix);
  }
  const unknown = sent.filter((field) => !listed.some(({ name }) => name === field));
  const missing = listed.filter(({ name, required }) => required && !sent.includes(name) && name !== "idempotency_key");
  if (unknown.length === 0 && missing.length === 0) return ok("contract", "Infrai lists every field that we send.");
  const faults = [
    ...unknown.map((field) => `does not list "${field}"`),
    ...missing.map(({ name }) => `requires "${name}", which we do not send`),
  ];
  const otherName = listed.find(({ name }) => ["text", "body"].includes(name) && !sent.includes(name))?.name;
  const fix = otherName
    ? `Set textField: ${otherName} on this provider.`
    : "Send a message with `sendledger doctor --send-to` and inspect it before you rely on this provider.";
  return problem("contract", `Infrai's discovery document ${faults.join(", and ")}.`, fix);
}

export async function diagnoseInfrai(api: Api, sentFields: readonly string[]): Promise<Finding[]> {
  const credentials = await checking("credentials", "Set apiKey to a project key with the email scope.", async () => {
    await api.call(
      { path: "/v1/email/suppression/check/doctor%40example.com" },
      z.object({ ok: z.literal(true) }),
      atOnce,
    );
    return [ok("credentials", "Infrai accepts the key.")];
  });
  return [
    ...credentials,
    ...(await checking("contract", "Check baseUrl.", async () => [await checkContract(api, sentFields)])),
  ];
}

export const TRACKING_UNKNOWN = warning(
  "tracking",
  "Infrai has no known switch for tracking, so it may rewrite links.",
  "Send a message with `sendledger doctor --send-to` and check that its link is unchanged.",
);
