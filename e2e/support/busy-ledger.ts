import { expect } from "@playwright/test";
import { startFake } from "../../lib/providers/fake/server";
import { freePort } from "../../scripts/postgres.js";
import { startProduct } from "./product";

const PARCEL = { template: "shipment-status", data: { trackingNumber: "SL-1", status: "in_transit" } };
/** As long as the rules allow and with nowhere to break, so that a cell which cannot wrap shows at 390 px. */
const LONG = "w".repeat(60);
const LONG_DOMAIN = `${LONG}.example.com`;

/** The product with something on every page, and the addresses of the pages that show one record. */
export async function startBusyLedger() {
  // Nothing listens there, so webhooks and alerts show as failing.
  const deaf = `http://127.0.0.1:${await freePort()}`;
  // Infrai carries no custom headers, so mail with an unsubscribe link goes another way.
  const relay = await startFake({ type: "smtp" });
  const product = await startProduct({
    providers: { trial: { type: "sandbox" }, relay: relay.settings },
    settings: {
      streams: {
        shipment: {
          readable: true,
          retry: { base: "10ms" },
          canary: { templates: [PARCEL.template], percent: 100, provider: "trial" },
        },
        survey: { suppression: "observe" },
        offers: { providers: ["relay"], unsubscribe: true },
      },
      webhooks: [{ url: deaf, secret: `whsec_${"a".repeat(32)}`, events: ["message.undeliverable"] }],
      // It stands for minutes with nothing to do, and quicker loops would take a third of a core from the browser.
      reconciler: { every: "4s", requestsPerSecond: 1000 },
      alerts: { every: "8s", pendingVerificationAge: "1s", channels: [{ type: "webhook", url: deaf }] },
    },
  });
  const { post, notify, fake } = product;
  const [failed] = await notify([`outage@${LONG_DOMAIN}`]);
  await expect.poll(product.states).toEqual({ needs_review: 1 });
  await notify(["ann@example.com", `invalid@${LONG_DOMAIN}`, "complaint@example.com", "full@example.com"]);
  await notify([`bob@${LONG_DOMAIN}`, "malformed@example.com"], PARCEL);
  await notify([`invalid+survey@${LONG_DOMAIN}`], { stream: "survey", subject: "How was it?", text: "Tell us." });
  await notify(["ann@example.com"], { ...PARCEL, stream: "offers" });
  const notice = { stream: "shipment", to: "cy@example.com", subject: LONG, text: "Hello", reference: LONG };
  for (const [key, text] of [
    [LONG, "Hello"],
    [LONG, "Hello"],
    [LONG, "Other"],
    [`${LONG}:2`, "Hello"],
  ])
    await product.call("POST", "/messages", { ...notice, text }, { "idempotency-key": key });
  await post("/verifications", { accountId: "clicks", email: "dee@example.com" });
  await post("/verifications", { accountId: LONG, email: `invalid+sign-up@${LONG_DOMAIN}` });
  await expect.poll(product.states).toEqual({ accepted: 1, delivered: 6, undeliverable: 3, needs_review: 3 });

  await post("/streams/verification/pause", { note: LONG });
  const waiting = await post("/verifications", { accountId: "waits", email: `eve@${LONG_DOMAIN}` });
  await post(`/verifications/${waiting.id}/take`);
  await post("/api-keys", { name: LONG, scopes: ["send", "read"] });
  const { setupUrl } = await post("/users", { name: LONG, email: "new@team.example", role: "viewer" });
  const [person] = (await post("/search", { text: LONG })).people;
  const [mail] = (await product.get("/sandbox/inbox")).items;
  await expect.poll(async () => (await product.get("/alerts")).items.length).toBeGreaterThan(0);
  return {
    ...product,
    stop: () => product.stop().then(relay.close),
    setupUrl,
    unsubscribeUrl: /http\S+/.exec(relay.mailbox[0].text)[0],
    verifyUrl: /http\S+/.exec(fake.mailbox.find(({ to }) => to === "dee@example.com").text)[0],
    records: [`/messages/${failed.id}`, `/people/${person.id}`, `/sandbox?mail=${mail.id}`],
  };
}
