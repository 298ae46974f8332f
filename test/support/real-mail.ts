import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { htmlToText } from "@/lib/intake/templates/html-to-text";

/** Two mails of this project's own, as MJML 5.4 and React Email 1.0 (with Tailwind) rendered them. */
export const REAL_MAILS = ["mjml-receipt", "react-email-digest"] as const;
type Kind = (typeof REAL_MAILS)[number];

interface Parts {
  html: string;
  text: string;
}

function partsOf(kind: Kind): Parts {
  const html = readFileSync(new URL(`real-mail/${kind}.html`, import.meta.url), "utf8");
  return { html, text: htmlToText(html) };
}

const PARTS: Record<Kind, Parts> = {
  "mjml-receipt": partsOf("mjml-receipt"),
  "react-email-digest": partsOf("react-email-digest"),
};

/**
 * A message with 40 KB of HTML and a text part, of each kind in turn. Every link and picture has an id of its own, as a
 * tracker and an image host give them, and those cannot be compressed.
 */
export function realMail(
  number: number,
  kind: Kind = number % 2 === 0 ? "mjml-receipt" : "react-email-digest",
): Parts & { stream: string; to: string; subject: string } {
  const fill = (part: string): string =>
    part
      .replaceAll("__NAME__", `Person ${number}`)
      .replaceAll("__NUMBER__", String(7_000_000 + number))
      .replace(/__ID(\d+)__/g, (_, place) => createHash("sha384").update(`${number} ${place}`).digest("base64url"));
  const { html, text } = PARTS[kind];
  return {
    stream: "shipment",
    to: `person${number}@example.com`,
    subject: `News of ${7_000_000 + number}`,
    html: fill(html),
    text: fill(text),
  };
}
