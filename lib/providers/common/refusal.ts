import type { Abilities, Mail, Provider } from "../provider";

export const MEGABYTE = 1_000_000;

type Refusal = ReturnType<Provider["refuses"]>;

/** Attachments are counted as base64, the form in which they travel. */
function sizeOf({ html = "", text = "", attachments = [] }: Mail): number {
  return attachments.reduce((sum, { content }) => sum + content.length, Buffer.byteLength(html + text));
}

/** What the declared abilities rule out. Dropping a field in silence would send another mail than was asked for. */
export function refusalOf(name: string, abilities: Abilities, mail: Mail): Refusal {
  const cannot = (field: string, what: string, part = field): Refusal => ({
    field,
    message: `The provider "${name}" cannot carry ${what}. Leave ${part} out, or use a stream with another provider.`,
  });
  if (mail.replyTo && !abilities.replyTo) return cannot("replyTo", "a reply address");
  const [header] = Object.keys(mail.headers ?? {});
  if (header && !abilities.customHeaders) return cannot("headers", `headers, such as ${header}`, "them");
  if (mail.attachments?.length && !abilities.attachments) return cannot("attachments", "attachments");
  if (mail.attachments?.some(({ contentId }) => contentId) && !abilities.inlineParts)
    return cannot("attachments", "inline parts", "contentId");
  const [copy, named] = [mail.recipients?.[1], mail.recipients?.find(({ name }) => name)];
  if (copy && !abilities.copies) return cannot(copy.kind, "copies");
  if (named && !abilities.displayNames) return cannot(named.kind, "display names", "the names");
  if (abilities.maxMessageBytes !== null && sizeOf(mail) > abilities.maxMessageBytes) {
    return {
      field: mail.attachments?.length ? "attachments" : "html",
      message: `The provider "${name}" takes at most ${abilities.maxMessageBytes / MEGABYTE} MB a message.`,
    };
  }
  return null;
}
