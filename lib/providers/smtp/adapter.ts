import { Readable } from "node:stream";
import libmime from "libmime";
import type SMTPConnection from "nodemailer/lib/smtp-connection";
import { parseSenders, type Sender } from "@/lib/base/address";
import { SECOND } from "@/lib/base/clock";
import { storableBody, storableId } from "@/lib/base/redact";
import type { RecipientKind } from "@/lib/policy/vocabulary";
import type { SettingsOf } from "@/lib/settings/providers";
import { relayOf } from "@/lib/settings/smtp";
import { type Adapter, domainOf, headerLines, headerOf, recipientsOf, secretsAmong, senderOf } from "../common/adapter";
import { CUT_SECRET, ok, problem, unanswered, warning } from "../common/findings";
import type { Abilities, Finding, Mail, ProviderTools, Reply, SendRequest } from "../provider";
import { DomainWaits } from "./domain-waits";
import { AccessTokens } from "./oauth2";
import { during, type Session, SmtpPool } from "./pool";
import { endsConnection, replyOfFailure, type SmtpFailure } from "./reply";
import { reportReader, TAG_HEADER } from "./reports";

export const smtpAbilities = ({ webhookSecret }: SettingsOf<"smtp">): Abilities => ({
  deduplicationWindowMs: null,
  carriesTag: webhookSecret !== undefined,
  customHeaders: true,
  replyTo: true,
  attachments: true,
  copies: true,
  displayNames: true,
  inlineParts: true,
  maxMessageBytes: null,
  trackingSwitch: "unknown",
  events: webhookSecret ? ["webhook"] : [],
  // A mail that arrives brings no report, so there is none to wait for.
  eventLagMs: null,
  search: false,
  pollingLimit: null,
  mailsPerRead: null,
  suppressionList: false,
});

const LEASE_STEP_MS = 20 * SECOND;

/** nodemailer writes the answers to RCPT into the envelope that it is given. */
interface Envelope {
  from: string;
  to: string[];
  rejectedErrors?: (Error & { recipient: string })[];
}

const asError = (error: unknown): Error => (error instanceof Error ? error : new Error(String(error)));

/** A relay that is known to rewrite links is told not to. */
function trackingHeaders(hostname: string): Record<string, string> {
  if (hostname.endsWith(".mailgun.org")) return { "X-Mailgun-Track": "no" };
  const off = { settings: { enable: 0 } };
  if (!hostname.endsWith(".sendgrid.net")) return {};
  return { "X-SMTPAPI": JSON.stringify({ filters: { clicktrack: off, opentrack: off } }) };
}

const party = ({ name, address }: Sender): { name: string; address: string } => ({ name: name ?? "", address });

async function compose(
  mail: Mail,
  messageId: string,
  ownHeaders: Record<string, string>,
  now: number,
): Promise<Buffer> {
  const { default: MailComposer } = await import("nodemailer/lib/mail-composer");
  const everyone = [...recipientsOf(mail), ...(mail.onlyShown ?? [])];
  const shownAs = (wanted: RecipientKind) => everyone.filter(({ kind }) => kind === wanted).map(party);
  // nodemailer would put quotes around a name that is already encoded.
  const [sender] = parseSenders(headerOf(mail, "Sender")).map(party);
  const given = headerLines(mail).filter(([name]) => name.toLowerCase() !== TAG_HEADER.toLowerCase());
  const composer = new MailComposer({
    ...mail,
    from: party(senderOf(mail.from)),
    sender: sender && { ...sender, name: libmime.decodeWords(sender.name) },
    replyTo: parseSenders(mail.replyTo).map(party),
    to: shownAs("to"),
    cc: shownAs("cc"),
    messageId,
    date: headerOf(mail, "Date") ? undefined : new Date(now),
    headers: [...given, ...Object.entries(ownHeaders)].map(([key, value]) => ({ key, value })),
    attachments: mail.attachments?.map(({ filename, content, contentType, contentId }) => ({
      filename,
      content,
      contentType,
      cid: contentId,
      encoding: "base64",
    })),
    disableFileAccess: true,
    disableUrlAccess: true,
  });
  return composer.compile().build();
}

/**
 * Aborts at the timeout. But a server may be slow to answer the final dot, and giving up then puts the mail in doubt,
 * so that one wait goes on for up to `graceMs` while the lease can be renewed.
 */
function deadlineOf(
  { timeoutMs, renewLease }: SendRequest,
  graceMs: number,
  hasLeft: () => boolean,
): { signal: AbortSignal; clear(): void } {
  const controller = new AbortController();
  let grace = graceMs;
  let cleared = false;
  let timer = setTimeout(expire, timeoutMs);
  async function expire(): Promise<void> {
    const step = Math.min(grace, LEASE_STEP_MS);
    const goesOn = step > 0 && hasLeft() && (await renewLease?.(step + LEASE_STEP_MS).catch(() => false));
    if (!goesOn) return controller.abort(new Error(`timed out after ${timeoutMs + graceMs - grace} ms`));
    grace -= step;
    if (!cleared) timer = setTimeout(expire, step);
  }
  return {
    signal: controller.signal,
    clear() {
      cleared = true;
      clearTimeout(timer);
    },
  };
}

export function smtpAdapter(settings: SettingsOf<"smtp">, tools: ProviderTools): Adapter {
  const { clock } = tools;
  const relay = relayOf(settings);
  const tokens = relay.oauth2 && new AccessTokens(relay.oauth2, tools);
  const pool = new SmtpPool(relay, tokens);
  const secrets = secretsAmong(
    relay.password,
    settings.webhookSecret,
    settings.url && new URL(settings.url).password,
    ...(tokens?.secrets ?? []),
  );
  const waits = new DomainWaits();
  const noTracking = trackingHeaders(relay.host);
  /** Tokens come and go, so they are taken out here and not by the engine. */
  const readFailure = (error: SmtpFailure, hasLeft: boolean, mail?: Mail): Reply => {
    const byWords = replyOfFailure(error, hasLeft, mail && { ...mail, returnPath: settings.returnPath });
    const reply = mail && error.command === "RCPT TO" ? waits.read(mail.to, byWords) : byWords;
    const hide = (text: string, token: string): string => text.replaceAll(token, "[hidden]");
    return { ...reply, body: secretsAmong(...(tokens?.secrets ?? [])).reduce(hide, reply.body) };
  };

  /** A relay answers each recipient before it sees the mail, so those answers stand whatever became of the rest. */
  function withRefusals(reply: Reply, mail: Mail, { rejectedErrors = [] }: Envelope): Reply {
    if (recipientsOf(mail).length === 1) return reply;
    const refused = rejectedErrors
      .map((error) => ({
        address: error.recipient,
        reply: readFailure(error, false, { ...mail, to: error.recipient }),
      }))
      .filter((one) => one.reply.outcome !== reply.outcome || reply.outcome === "invalid_recipient");
    return { ...reply, refused };
  }

  async function send(request: SendRequest): Promise<Reply> {
    const { mail, tag } = request;
    let envelope: Envelope = { from: "", to: [] };
    let content: Readable | undefined;
    const hasLeft = (): boolean => content?.readableDidRead ?? false;
    const { signal, clear } = deadlineOf(request, settings.finalReplyTimeout, hasLeft);

    async function submit(session: Session, bytes: Buffer): Promise<SMTPConnection.SentMessageInfo | undefined> {
      const stream = Readable.from([bytes], { objectMode: false });
      content = stream;
      envelope = {
        from: settings.returnPath ?? senderOf(mail.from).address,
        to: recipientsOf(mail).map(({ address }) => address),
      };
      try {
        const info = await during<SMTPConnection.SentMessageInfo>(session.connection, signal, (done) =>
          session.connection.send(envelope, stream, done),
        );
        pool.release(session);
        return info;
      } catch (error) {
        // Relays limit what one connection carries. That is no fault of the relay or of this mail, which it does not hold.
        if (session.uses === 0 || !endsConnection(asError(error), hasLeft())) throw error;
        content = undefined;
        return submit(await pool.open(signal), bytes);
      }
    }

    try {
      const messageId = headerOf(mail, "Message-ID")?.replace(/^<|>$/g, "") || `${tag}@${domainOf(mail.from)}`;
      const bytes = await compose(mail, `<${messageId}>`, { ...noTracking, [TAG_HEADER]: tag }, clock.now());
      const info = await submit(await pool.take(signal), bytes);
      waits.accepted(info?.accepted ?? []);
      const body = info?.response ?? "";
      const providerMessageId = info?.serverMessageId ?? storableId(messageId);
      const accepted: Reply = {
        outcome: "accepted",
        status: Number.parseInt(body, 10),
        body,
        providerMessageId,
        requestId: null,
        waitMs: null,
      };
      return withRefusals(accepted, mail, envelope);
    } catch (error) {
      return withRefusals(readFailure(asError(error), hasLeft(), mail), mail, envelope);
    } finally {
      clear();
    }
  }

  async function diagnose(): Promise<Finding[]> {
    try {
      const session = await pool.take(AbortSignal.timeout(15 * SECOND));
      const { secure } = session.connection;
      pool.release(session);
      return [
        ok("credentials", "The relay lets us in."),
        secure
          ? ok("encryption", "The connection is encrypted.")
          : warning(
              "encryption",
              "The connection is not encrypted.",
              "Use smtps://, or turn STARTTLS on at the relay.",
            ),
      ];
    } catch (error) {
      const { outcome, body } = readFailure(asError(error), false);
      const fix =
        outcome === "auth"
          ? `Check the user and ${tokens ? "oauth2" : "password"}. ${CUT_SECRET}`
          : "Check the host, the port and its certificate.";
      const finding = problem("credentials", storableBody(body, secrets), fix);
      return [outcome === "auth" ? finding : unanswered(finding)];
    }
  }

  async function close(): Promise<void> {
    pool.close();
    await tokens?.close();
  }

  const readWebhook = settings.webhookSecret ? reportReader(settings.webhookSecret) : undefined;
  return { secrets, send, readWebhook, diagnose, close };
}
