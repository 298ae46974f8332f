import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { FakeClock } from "@/lib/base/clock";
import { atOnce } from "@/lib/providers/common/findings";
import { startFake } from "@/lib/providers/fake/server";
import { createProvider } from "@/lib/providers/registry";
import { providerSettings } from "@/lib/settings/providers";

export const ANN = "ann@example.com";

/** A mail with every field that an adapter may have to carry. */
export const FULL_MAIL = {
  from: '"Shop, Inc." <no-reply@example.com>',
  to: "o'neil+parcel@example.com",
  replyTo: "Help <help@example.com>",
  subject: "Größe geändert 📦",
  text: "Grüße: https://example.com/a?b=c&d=e",
  html: '<p>Grüße: <a href="https://example.com/a?b=c&amp;d=e">here</a></p>',
  headers: { "X-Order": "A-17" },
  attachments: [{ filename: "label.pdf", content: btoa("%PDF\0\xff\n"), contentType: "application/pdf" }],
};

/** The same with copies, names, an inline part and tags. */
export const WHOLE_MAIL = {
  ...FULL_MAIL,
  recipients: [
    { kind: "to", name: "Siobhán O'Neil", address: FULL_MAIL.to },
    { kind: "to", name: null, address: ANN },
    { kind: "cc", name: 'Lee, "Bob"', address: "Bob@example.com" },
    { kind: "cc", name: "Müller, Cyd", address: "cyd@example.com" },
    { kind: "bcc", name: null, address: "dia@example.com" },
  ],
  attachments: [
    ...FULL_MAIL.attachments,
    { filename: "logo.png", content: btoa("png"), contentType: "image/png", contentId: "logo@shop" },
  ],
  tags: { type: "receipt", Type: "twice", order: "A 17", größe: "XL", empty: "", sendledger_id: "mine" },
};

/** An adapter that is closed when the running test ends, and a short way to send through it. */
export function adapterForTest(settings, clock = new FakeClock()) {
  const provider = createProvider("main", providerSettings.parse(settings), { clock });
  onTestFinished(() => provider.close());
  let sent = 0;
  const send = (mail = {}, request = {}) =>
    provider.send({
      mail: { from: "no-reply@example.com", to: ANN, subject: "Shipped", text: "On its way.", ...mail },
      key: `key-${++sent}`,
      tag: `tag-${sent}`,
      timeoutMs: 60_000,
      ...request,
    });
  return { provider, send };
}

/** One real adapter and its fake, with no ledger. */
export async function providerForTest(type, settings = {}) {
  const clock = new FakeClock();
  const fake = await startFake({ type, clock });
  onTestFinished(() => fake.close());
  const { provider, send } = adapterForTest({ ...fake.settings, ...settings }, clock);
  const since = clock.now();
  let checkpoint = null;

  /** Reads the feed from where it was left to its end. */
  async function readFeed() {
    const pages = [];
    do {
      pages.push(await provider.readFeed({ checkpoint, since }, atOnce));
      ({ checkpoint } = pages.at(-1));
      await pages.at(-1).acknowledge?.();
    } while (pages.at(-1).more);
    return { pages: pages.length, events: pages.flatMap(({ events }) => events) };
  }

  /** The events of an accepted mail, by each way in which this provider can be polled. */
  async function poll({ id, tag, to, at }) {
    const ways = [];
    if (provider.readFeed) ways.push((await readFeed()).events);
    if (provider.eventsOf) ways.push(await provider.eventsOf(id, atOnce, { tag, to, since: at }));
    return ways;
  }
  return { clock, fake, provider, send, readFeed, poll };
}

/** The address of a local HTTP server that lasts until the running test ends. */
export async function httpServerForTest(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
