import { validate } from "@readme/openapi-parser";
import Ajv from "ajv/dist/2020";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { runEveryPass } from "@/lib/runtime/passes";
import { receiverForTest } from "@/test/support/receiver";
import { worldForTest } from "@/test/support/world";

/** The document lets answers gain fields. Here one that it does not list is a fault. */
const closed = (document) =>
  JSON.parse(JSON.stringify(document), (_, value) =>
    value?.type === "object" && value.properties ? { additionalProperties: false, ...value } : value,
  );

function checker(document) {
  const { components, paths, webhooks } = closed(document);
  const ajv = addFormats(new Ajv({ strict: false, formats: { base64: true } }));
  const faults = (content, value) => (ajv.validate({ ...content.schema, components }, value) ? [] : ajv.errors);
  return { paths, webhooks, faults };
}

test("the document is valid OpenAPI 3.1, and needs no key", async () => {
  const world = await worldForTest();
  const { status, body } = await world.call("GET", "/openapi.json", undefined, { authorization: "" });
  expect(status).toBe(200);
  expect(await validate(structuredClone(body))).toMatchObject({ valid: true });
  expect(body.paths["/api/v1/messages"].post).toMatchObject({
    security: [{ apiKey: ["send"] }, { apiKey: ["admin"] }],
    parameters: [
      { name: "Idempotency-Key", required: true },
      { name: "app", required: false },
    ],
    requestBody: { content: { "application/json": { schema: { required: ["stream", "to"] } } } },
  });
});

test("real requests, answers, refusals and webhooks fit the document", async () => {
  const receiver = await receiverForTest();
  const secret = `whsec_${btoa("a secret for tests only")}`;
  const world = await worldForTest({
    fakes: { main: { type: "sandbox" } },
    settings: {
      streams: { shipment: { readable: true } },
      webhooks: [{ url: receiver.url, secret, events: ["*", "suppression.*"] }],
    },
  });
  const { paths, webhooks, faults } = checker((await world.get("/openapi.json")).body);

  async function call(
    method,
    template,
    { id = "", body = undefined, query = "", key = undefined, status = undefined } = {},
  ) {
    const operation = paths[template.startsWith("/api/") ? template : `/api/v1${template}`][method.toLowerCase()];
    const answer = await world.call(
      method,
      template.replace(/\{\w+\}/, id).replace("{index}", "0") + query,
      body,
      key && { "idempotency-key": key },
    );
    const label = `${method} ${template}`;
    expect(answer.status, label).toBe(status ?? Number(Object.keys(operation.responses)[0]));
    const type = answer.headers.get("content-type")?.split(";")[0];
    if (type)
      expect(
        faults((operation.responses[answer.status] ?? operation.responses.default).content[type], answer.body),
        label,
      ).toEqual([]);
    if (typeof body === "object" && !status)
      expect(faults(operation.requestBody.content["application/json"], body), label).toEqual([]);
    return answer.body;
  }

  const notice = { stream: "shipment", to: "ann@example.com", subject: "Shipped", text: "On its way." };
  const message = await call("POST", "/messages", { body: notice, key: "one" });
  await call("POST", "/messages", { body: { ...notice, text: "Other." }, key: "one", status: 409 });
  await call("POST", "/messages", { body: { ...notice, to: "ann" }, key: "two", status: 422 });
  const attachments = [{ filename: "label.bin", content: btoa("label") }];
  const bouncing = { ...notice, attachments, to: "invalid@example.com", idempotencyKey: "three" };
  const batch = await call("POST", "/messages/batch", {
    body: { messages: [bouncing, { ...bouncing, text: "Other." }] },
  });
  const verification = await call("POST", "/verifications", { body: { accountId: "1", email: "bob@example.com" } });
  await call("POST", "/verifications/{id}/resend", { id: verification.id, status: 429 });
  await world.drain();
  world.clock.advance(2 * MINUTE);
  await call("POST", "/verifications/{id}/resend", { id: verification.id });
  await call("POST", "/verifications/confirm", { body: { token: world.tokenSentTo("bob@example.com") } });
  await runEveryPass(world.ctx);

  await call("POST", "/messages/{id}/retry", { id: message.id, body: { acceptDuplicateRisk: true } });
  await call("POST", "/messages/{id}/close", { id: message.id, body: { note: "Not needed." } });
  const bulkAction = await call("POST", "/bulk-actions", {
    body: { action: "close", filter: { state: "needs_review" } },
  });
  const suppression = await call("POST", "/suppressions", { body: { address: "cy@example.com", reason: "manual" } });
  await call("POST", "/suppressions/import", { body: "di@example.com\nnot@" });
  await call("DELETE", "/suppressions/{id}", { id: suppression.id });
  const bulkLift = await call("POST", "/bulk-lifts", { body: { filter: { source: "import" } } });
  await call("POST", "/users", { body: { name: "Ann", email: "ann@team.example", role: "viewer" } });
  await call("POST", "/api-keys", { body: { name: "App", scopes: ["send"] } });
  const webhookId = receiver.requests[0].headers["webhook-id"];
  await call("POST", "/webhooks/{id}/replay", { id: webhookId });

  const ids = {
    messages: batch.items[0].message.id,
    verifications: verification.id,
    suppressions: suppression.id,
    webhooks: webhookId,
    "bulk-actions": bulkAction.id,
    "bulk-lifts": bulkLift.id,
  };
  const samples = { kind: "conflicts", q: "ann@example.com" };
  for (const [path, { get }] of Object.entries(paths)) {
    const id = ids[path.split("/")[3]];
    const needed = get?.parameters.filter((parameter) => parameter.in === "query" && parameter.required);
    if (!get || /^\/api\/(auth|cron)|openapi|sandbox/.test(path) || (path.includes("{") && !id)) continue;
    const query = new URLSearchParams(needed.map(({ name, schema }) => [name, schema.enum?.[0] ?? samples[name]]));
    await call("GET", path, { id, query: `?${query}` });
  }

  expect(new Set(receiver.bodies().map(({ type }) => type.split(".")[0]))).toEqual(new Set(Object.keys(webhooks)));
  for (const payload of receiver.bodies()) {
    expect(faults(webhooks[payload.type.split(".")[0]].post.requestBody.content["application/json"], payload)).toEqual(
      [],
    );
  }
});
