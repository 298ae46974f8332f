import fc from "fast-check";
import MailComposer from "nodemailer/lib/mail-composer";
import { expect, test } from "vitest";
import { oneLine, parseAddress, parseSender } from "@/lib/base/address";
import { isProblem } from "@/lib/base/errors";
import { createVault } from "@/lib/base/vault";
import { splitMail } from "./split";
import { translateMail } from "./translate";

const ctx = { vault: createVault(Buffer.alloc(32)) };
const SEEDED = { seed: 5322, numRuns: 150 };

async function translate(raw, to = ["ann@example.com"]) {
  const envelope = { stream: "shipment", sender: "", recipients: to.map(parseAddress) };
  return splitMail(ctx, await translateMail(ctx, { ...envelope, raw: Buffer.from(raw, "latin1") }));
}
const requestOf = async (raw) => (await translate(raw.replaceAll("\n", "\r\n")))[0].request;
const multipart = (subtype, parts, boundary = "b") =>
  `Content-Type: multipart/${subtype}; boundary=${boundary}\n\n${parts.map((part) => `--${boundary}\n${part}\n`).join("")}--${boundary}--\n`;

const unit = fc.oneof(
  fc.constantFrom(...'ab .,;:"\\<>@()=?_-é€山🎉'),
  fc.string({ unit: "grapheme", minLength: 1, maxLength: 1 }),
);
// Runs of spaces are not kept by folding, and "=?" may begin an encoded word.
const phrase = fc
  .string({ unit, minLength: 1, maxLength: 90 })
  .map((text) => oneLine(text).replace(/\s+/g, " "))
  .filter((text) => text !== "" && !text.includes("=?"));
const body = fc
  .array(fc.string({ unit, maxLength: 120 }), { minLength: 1, maxLength: 6 })
  .map((lines) => `${lines.join("\n")}\n`);
const file = fc.record({
  filename: phrase,
  content: fc.uint8Array({ minLength: 1, maxLength: 400 }),
  inline: fc.boolean(),
});

test("whatever mail Nodemailer writes is read back as it was given", async () => {
  const mails = fc.record({
    name: phrase,
    subject: phrase,
    text: body,
    html: fc.option(body, { nil: undefined }),
    files: fc.array(file, { maxLength: 3 }),
    textEncoding: fc.constantFrom("base64", "quoted-printable"),
  });
  const property = fc.asyncProperty(mails, async ({ name, files, ...mail }) => {
    const attachments = files.map(({ filename, content, inline }, index) => ({
      filename,
      content: Buffer.from(content),
      contentType: "image/png",
      cid: inline ? `part-${index}` : undefined,
    }));
    const party = { name, address: "ann@example.com" };
    const [{ request }] = await translate(
      await new MailComposer({ ...mail, from: party, to: party, attachments }).compile().build(),
    );
    expect(request).toMatchObject({ subject: mail.subject, text: mail.text, html: mail.html });
    expect([request.from, ...request.to].map(parseSender)).toEqual([party, party]);
    const kept = attachments.map(({ content, cid, ...rest }) => ({
      ...rest,
      content: content.toString("base64"),
      contentId: cid,
    }));
    expect(request.attachments).toHaveLength(kept.length);
    expect(request.attachments).toEqual(expect.arrayContaining(kept));
  });
  await fc.assert(property, SEEDED);
});

test("however parts are nested, no text and no file is lost, and they keep their order", async () => {
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom("plain", "html", "both", "file"),
      fc.tuple(fc.constantFrom("mixed", "related"), fc.array(tie("tree"), { minLength: 1, maxLength: 3 })),
    ),
  }));
  const property = fc.asyncProperty(tree, async (root) => {
    const leaves = [];
    let count = 0;
    function write(node) {
      const word = `word${++count}x`;
      if (Array.isArray(node)) return multipart(node[0], node[1].map(write), word);
      leaves.push({ node, word });
      if (node === "file") return `Content-Type: application/pdf\n\n${word}`;
      const [plain, html] = [`Content-Type: text/plain\n\n${word}`, `Content-Type: text/html\n\n<p>${word}</p>`];
      return { plain, html, both: multipart("alternative", [plain, html], `b${word}`) }[node];
    }
    const { text, html, attachments } = await requestOf(write(root));
    const wordsOf = (...kinds) => leaves.filter(({ node }) => kinds.includes(node)).map(({ word }) => word);
    const [inText, inHtml] = [text, html].map((form) => form?.match(/word\d+x/g) ?? []);
    expect(inText).toEqual(wordsOf("plain", "both"));
    expect(inHtml).toEqual(wordsOf("html", "both").length > 0 ? wordsOf("plain", "html", "both") : []);
    expect(attachments.map(({ content }) => atob(content))).toEqual(wordsOf("file"));
  });
  await fc.assert(property, SEEDED);
});

test("everyone in the envelope is mailed once and nobody else is, and a blind copy is never shown", async () => {
  const some = (minLength = 0) =>
    fc.shuffledSubarray(
      [..."abcde"].map((name) => `${name}@example.com`),
      { minLength },
    );
  const property = fc.asyncProperty(some(1), some(), some(), some(), async (envelope, to, cc, bcc) => {
    const submissions = await translate(
      `To: ${to}\r\nCc: ${cc}\r\nBcc: ${bcc}\r\nMessage-ID: <1@a>\r\n\r\nHello`,
      envelope,
    );
    const mailed = submissions.flatMap(({ request }) => [
      ...new Set([request.to, request.cc, request.bcc].flat().filter(Boolean)),
    ]);
    expect(mailed.sort()).toEqual(envelope.toSorted());
    expect(new Set(submissions.map(({ key }) => key)).size).toBe(submissions.length);
    for (const { request, relayed } of submissions) {
      const shown = [request.to, request.cc, relayed.onlyShown.map(({ address }) => address)].flat().filter(Boolean);
      if (to.length + cc.length > 0) expect(new Set(shown)).toEqual(new Set([...to, ...cc]));
      else expect(shown).toHaveLength(1);
    }
  });
  await fc.assert(property, SEEDED);
});

test("a damaged mail is read or refused, and never breaks the reader", async () => {
  const whole = await new MailComposer({
    from: "Zoë <shop@example.com>",
    to: "ann@example.com",
    subject: "Grüße",
    text: "Grüße",
    html: "<p>Grüße</p>",
    attachments: [{ filename: "März.png", content: "png", cid: "logo" }],
    baseBoundary: "b",
    messageId: "<1@example.com>",
    date: new Date(0),
  })
    .compile()
    .build();
  const damage = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(damage, fc.nat(whole.length * 3), async (changes, length) => {
    const raw = Buffer.from(whole);
    for (const [at, byte] of changes) raw[at] = byte;
    const result = await translate(raw.subarray(0, length)).catch((error) => error);
    expect(Array.isArray(result) || isProblem(result), `${result}`).toBe(true);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 400 });
});

test.each([
  ["Content-Type: text/plain; format=flowed\n\nOne \nline\nTwo", { text: "One line\nTwo" }],
  ["Subject: Gr\xC3\xBC\xC3\x9Fe\n\nGr\xC3\xBC\xC3\x9Fe", { subject: "Grüße", text: "Grüße" }],
  ["Subject: =?utf-8?q?a=EF=BF=BD?=\n\n", { subject: "a\uFFFD" }],
  ["Subject: =?utf-8?q?a=0D=0ABcc:_b?=\n\n", { subject: "a Bcc: b" }],
  ["Content-Type: text/html charset=utf-8\n\n<b>a</b>", { html: "<b>a</b>", attachments: [] }],
  ["Subject: a\rX-B: c\r\rd\re\n", { subject: "a", headers: { "X-B": "c" }, text: "d\ne\n" }],
  ["Content-Transfer-Encoding: 8-bit\n\na", { text: "a" }],
  ["Content-Type: image/png\nContent-ID: <a@x> (logo)\n\na", { attachments: [{ contentId: "a@x" }] }],
  ["Content-Type: text\n\na", { text: "a", attachments: [] }],
  ["Content-Type: text/html; charset=ISO-8859-1\n\n\x80 \xE9", { html: "€ é", text: undefined }],
  [
    multipart("mixed", ["\na < b", "Content-Type: text/html\n\n<b>c</b>"]),
    { text: "a < b", html: expect.stringMatching(/a &lt; b<\/div>\n<b>c/) },
  ],
  [
    "Content-Type: text/csv; charset=latin1; name=a.csv\nContent-Disposition: attachment\nContent-ID: <f_1>\n\n\xE9",
    {
      attachments: [
        { filename: "a.csv", content: btoa("\xE9"), contentType: "text/csv; charset=latin1", contentId: undefined },
      ],
    },
  ],
])("reads %j", async (raw, request) => {
  expect(await requestOf(raw)).toMatchObject(request);
});

test.each(
  [
    [multipart("mixed", [multipart("signed", ["\nHello", "\nSignature"], "c")]), /signed or encrypted/],
    ["Content-Type: application/pkcs7-mime\n\nabc", /signed or encrypted/],
    [multipart("report", ["\nHello"]), /multipart\/report/],
    ["Content-Type: multipart/mixed; boundary=other\n\n--b\n\nHello\n--b--", /no parts/],
    [multipart("alternative", ["\nHello", "Content-Type: text/x-amp-html\n\nHi"]), /text\/x-amp-html/],
    [multipart("alternative", ["\nHello", "\nHallo"]), /two text alternatives/],
    [multipart("related", ["\nHello", "Content-Type: image/png\nContent-Location: a.png\n\npng"]), /Content-Location/],
    [multipart("mixed", Array(201).fill("\nHello")), /200 parts/],
    ["Content-Type: text/plain; charset=x-unknown\n\nHello", /charset "x-unknown"/],
    ["Content-Type: text/plain; charset=utf-7\n\n+AOk-", /charset "utf-7"/],
    ["Content-Type: text/plain; charset=utf-8\n\nd\xE9j\xE0", /not UTF-8/],
    ["Content-Type: text/plain; charset=shift_jis\n\n\x82", /not shift_jis/],
    ["Content-Transfer-Encoding: x-uuencode\n\nbegin", /"x-uuencode"/],
    ["Subject: =?x-unknown?q?a?=\n\n", /Subject is in the charset "x-unknown"/],
    ["Subject: =?utf-8?q?d=E9j=E0?=\n\n", /Subject has bytes/],
    ["Subject: d\xE9j\xE0\n\n", /Subject has bytes/],
    ["To: =?x-unknown?q?a?= <ann@example.com>\n\n", /To is in the charset/],
    ["Content-Disposition: attachment; filename*=x-unknown''a%E9\n\nabc", /name is in the charset/],
    ["Content-Disposition: attachment; filename*=utf-8''a%E9.txt\n\nabc", /name has bytes/],
    ["From: a@example.com, b@example.com\n\n", /From has several/],
    ['From: "a b"@example.com\n\n', /From has an address that is not usable/],
    ["Subject: a\nSubject: b\n\n", /Subject is given twice/],
    [`${"A: b\n".repeat(10_001)}\n`, /in 10000 lines/],
    [`${`A: ${"b".repeat(900)}\n`.repeat(300)}\n`, /256 KB of headers/],
    ["Subject: Hi\nHello there\n", /empty line before the body/],
  ].map(([raw, why]) => [why, raw]),
)("refuses what would not survive: %s", async (why, raw) => {
  await expect(requestOf(raw)).rejects.toMatchObject({ name: "Problem", message: expect.stringMatching(why) });
});
