import { Problem } from "@/lib/base/errors";

/** A message's fields, as whoever wrote the mail knows them. */
const TERMS: Record<string, string> = {
  from: "the header From",
  replyTo: "the header Reply-To",
  subject: "the header Subject",
  accountId: "the header X-Sendledger-Account",
  reference: "the header X-Sendledger-Reference",
  to: "the recipients",
  cc: "the recipients",
  bcc: "the recipients",
  stream: "the stream",
  headers: "the other headers",
  attachments: "the list of files",
  text: "the text part",
  html: "the HTML part",
  filename: "the file name",
  contentType: "the Content-Type",
  contentId: "the Content-ID",
};

const termsFor = (fields: readonly string[]): string =>
  [...new Set(fields.map((field) => TERMS[field] ?? field))].join(", ");

function termOf(path: string): string {
  const [field = "", item = "", part = ""] = path.split(".");
  if (field === "headers" && item) return `the header ${path.slice("headers.".length).replace(/\.\d+$/, "")}`;
  if (field === "attachments" && part) return `${termsFor([part])} of file ${Number(item) + 1}`;
  return termsFor([field]);
}

/** A refusal of a message, said of the mail that it was made from. */
export function inMailTerms({ code, message, details }: Problem): Problem {
  const { field } = details;
  const text = (field && message.startsWith(`${field} `) ? termOf(field) + message.slice(field.length) : message)
    .replace(/(?<=differs in: )[\w, ]+/, (fields) => termsFor(fields.split(", ")))
    .replace(/\b(?:a )?(replyTo|contentId|contentType|filename)\b/g, (_, name: string) => termsFor([name]));
  return new Problem(code, text.replace(/^the /, "The "), details);
}
