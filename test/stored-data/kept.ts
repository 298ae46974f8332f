import path from "node:path";

/** One folder for each release. */
export const KEPT = path.join(import.meta.dirname, "releases");

export const NOTICE = { accountId: "account-ann", reference: "order-1", subject: "Shipped", text: "On its way." };

export const settingsFor = ({ url }) => ({
  webhooks: [{ url, secret: `whsec_${Buffer.from("a-secret-for-kept-webhooks").toString("base64")}` }],
});
