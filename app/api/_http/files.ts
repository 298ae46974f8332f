import { z } from "zod";
import { flagInput } from "@/lib/base/parse";
import type { MailFile } from "@/lib/operations/support/mail-view";

// Answers that are not JSON.

/** Types that no browser runs or draws as a page. Any other file goes out as plain bytes. */
const INERT = /^(image\/(png|jpeg|gif|webp)|text\/(plain|csv|calendar)|application\/(pdf|zip))$/;

function saveAs(headers: Headers, filename: string, contentType: string): Headers {
  const plain = filename.replace(/[^\w .()-]/g, "_");
  const exact = Buffer.from(filename).toString("hex").replace(/../g, "%$&");
  const disposition = `attachment; filename="${plain}"${plain === filename ? "" : `; filename*=UTF-8''${exact}`}`;
  headers.set("content-disposition", disposition);
  headers.set("content-type", contentType);
  headers.set("x-content-type-options", "nosniff");
  return headers;
}

/** Anyone who can send mail chooses these bytes, so they are never a page of ours. */
export function fileResponse({ filename, contentType, bytes }: MailFile, headers: Headers): Response {
  saveAs(headers, filename, INERT.test(contentType) ? contentType : "application/octet-stream");
  headers.set("content-security-policy", "sandbox; default-src 'none'");
  return new Response(new Uint8Array(bytes), { headers });
}

/** Asks for the next lines only as the caller takes the last, so a slow download fills no memory. */
export function csvResponse(
  lines: AsyncIterator<string> | Iterator<string>,
  filename: string,
  headers: Headers,
): Response {
  const body = new ReadableStream<Uint8Array>({
    async pull(stream) {
      const { done, value } = await lines.next();
      if (done) stream.close();
      else stream.enqueue(Buffer.from(value));
    },
  });
  return new Response(body, { headers: saveAs(headers, filename, "text/csv; charset=utf-8") });
}

export const frameQuery = z.object({ images: flagInput.describe("Lets it load images from outside.") });

/** A mail's HTML has no origin and runs no script, in our frame or opened alone. */
export function frameResponse(html: string, { images }: z.output<typeof frameQuery>, headers: Headers): Response {
  const policy = [
    "sandbox allow-popups allow-popups-to-escape-sandbox",
    "default-src 'none'",
    "style-src 'unsafe-inline'",
    `img-src data:${images ? " https: http:" : ""}`,
    "frame-ancestors 'self'",
  ];
  headers.set("content-security-policy", policy.join("; "));
  headers.set("content-type", "text/html; charset=utf-8");
  headers.set("referrer-policy", "no-referrer");
  headers.set("x-dns-prefetch-control", "off");
  return new Response(html, { headers });
}
