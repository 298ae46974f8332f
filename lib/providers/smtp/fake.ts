import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo, Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import PostalMime, { type Address } from "postal-mime";
import { SMTPServer, type SMTPServerSession } from "smtp-server";
import { formatSender } from "@/lib/base/address";
import { byKind, headerOf } from "../common/adapter";
import type { Listener, ListenerOptions } from "../fake/listener";
import type { FakeRequest, Refusal } from "../fake/send-handler";
import { addressing, headersFrom } from "../fake/wire";
import type { Mail, Recipient } from "../provider";
import { TAG_HEADER } from "./reports";

const REPLIES: Partial<Record<Refusal, [code: number, text: string]>> = {
  throttle: [454, "4.7.0 Throttling failure: Maximum sending rate exceeded"],
  unavailable: [451, "4.3.0 Local error in processing"],
  auth: [530, "5.7.0 Authentication required"],
  account: [554, "5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException"],
  defer: [451, "4.7.1 Greylisted, try again"],
  unverified_sender: [554, "5.7.1 Message rejected: Email address is not verified"],
  invalid_recipient: [550, "5.1.1 User unknown"],
};

const written = (party: Address | undefined): string | undefined =>
  party?.address ? formatSender({ name: party.name || null, address: party.address }) : undefined;

async function readMail(bytes: Buffer, mailed: string[]): Promise<Mail> {
  const {
    from,
    to = [],
    cc = [],
    replyTo,
    subject = "",
    html,
    text,
    headers,
    attachments,
  } = await PostalMime.parse(bytes, { attachmentEncoding: "base64" });
  const recipients = mailed.map((address): Recipient => {
    const [inTo, inCc] = [to, cc].map((shown) => shown.find((one) => one.address === address));
    return { kind: inTo ? "to" : inCc ? "cc" : "bcc", name: (inTo ?? inCc)?.name || null, address };
  });
  return {
    from: written(from) ?? "",
    ...addressing(byKind(recipients, formatSender)),
    replyTo: replyTo?.map(written).join(", "),
    subject,
    html,
    text,
    headers: headersFrom(headers.map(({ originalKey, value }) => [originalKey, value])),
    attachments: attachments.map(({ filename, content, mimeType, contentId }) => ({
      filename: filename ?? "",
      content: String(content),
      contentType: mimeType,
      contentId: contentId?.slice(1, -1),
    })),
  };
}

/** A relay. It answers the first address's step after the final dot, so that the log has each request's tag and bytes. */
export async function listenSmtp({ port, latency, handlerFor }: ListenerOptions): Promise<Listener> {
  const handler = handlerFor({
    deduplicationWindowMs: null,
    refusesAtOnce: ["invalid_recipient", "defer"],
    newId: () => randomUUID(),
  });
  const sockets = new Map<number | undefined, Socket>();
  type Done = (error?: Error | null, message?: string) => void;

  function refuse(request: FakeRequest, done: Done, [responseCode, text]: [number, string]): void {
    request.status = responseCode;
    request.reply = text.replace(/\s+/g, " ");
    done(Object.assign(new Error(request.reply), { responseCode }));
  }

  async function answer(bytes: Buffer, session: SMTPServerSession, done: Done): Promise<void> {
    const mail = await readMail(
      bytes,
      session.envelope.rcptTo.map(({ address }) => address),
    );
    const request = await handler.receive(
      { mail, key: null, tag: headerOf(mail, TAG_HEADER) ?? null },
      bytes.toString(),
    );
    const verdict = await handler.decide(request, mail);
    await latency();
    if (verdict.kind === "accepted") {
      request.status = 250;
      request.reply = `2.0.0 Ok: queued as ${verdict.mail.id}`;
      done(null, request.reply);
    } else if (verdict.kind === "raw") {
      refuse(request, done, [verdict.status, verdict.body]);
    } else if (verdict.kind === "refused" && verdict.why !== "error") {
      const [code, text] = REPLIES[verdict.why] ?? [552, "5.3.4 Message too big"];
      const wait = verdict.why === "defer" && verdict.retryAfter ? ` in ${verdict.retryAfter} seconds` : "";
      refuse(request, done, [code, text + wait + handler.echoOf(mail)]);
    } else if (verdict.kind !== "hang") {
      // SMTP has no reply that leaves doubt. A server that fails in mid-request just goes away.
      sockets.get(session.remotePort)?.destroy();
    }
  }

  const smtp = new SMTPServer({
    disabledCommands: ["STARTTLS", "AUTH"],
    disableReverseLookup: true,
    closeTimeout: 1,
    onRcptTo({ address }, { envelope }, done) {
      const why = handler.refusalOfRecipient(address, envelope.rcptTo.length > 0);
      const [responseCode, text] = (why && REPLIES[why]) ?? [];
      done(text ? Object.assign(new Error(text), { responseCode }) : undefined);
    },
    onData(stream, session, done) {
      buffer(stream)
        .then((bytes) => answer(bytes, session, done))
        .catch(done);
    },
  });
  // A client that goes away in mid-request is one of the things being staged.
  smtp.on("error", () => {});
  const server = smtp.listen(port, "127.0.0.1").on("connection", (socket: Socket) => {
    const { remotePort } = socket.setNoDelay();
    sockets.set(
      remotePort,
      socket.once("close", () => sockets.delete(remotePort)),
    );
  });
  await once(server, "listening");
  const url = `smtp://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    handler,
    settings: { type: "smtp", url, finalReplyTimeout: "1s" },
    statesWaits: false,
    async close() {
      for (const socket of sockets.values()) socket.destroy();
      await new Promise<void>((resolve) => smtp.close(resolve));
    },
  };
}
