import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import type { Brand } from "@/lib/intake/templates/brand";
import type { Recipient } from "./recipient";

/** A page for a mail's recipient. It has no script, so a scanner that runs scripts has nothing to set off. */
export interface HostedPage {
  status?: number;
  tone: "ask" | "done" | "stop";
  title: string;
  text: string;
  /** A button that POSTs to the page's own address. */
  button?: { label: string; action: string };
  link?: { label: string; href: string };
}

const STYLE = `
:root{color-scheme:light dark;--page:#f4f4f5;--card:#fff;--line:#e4e4e7;--ink:#18181b;--soft:#52525b;--ask:#4f46e5;--done:#15803d;--stop:#b45309}
@media(prefers-color-scheme:dark){:root{--page:#09090b;--card:#18181b;--line:#2e2e33;--ink:#fafafa;--soft:#a1a1aa;--ask:#a5b4fc;--done:#4ade80;--stop:#fbbf24}}
*{box-sizing:border-box}
body{margin:0;min-height:100vh;display:grid;place-items:center;padding:20px;background:var(--page);color:var(--ink);font:16px/1.55 system-ui,sans-serif}
main{width:100%;max-width:420px;padding:36px 32px;background:var(--card);border:1px solid var(--line);border-radius:14px}
svg{width:44px;height:44px;padding:10px;border-radius:12px;background:color-mix(in srgb,currentColor 12%,transparent);fill:none;stroke:currentColor;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}
.ask{color:var(--ask)}.done{color:var(--done)}.stop{color:var(--stop)}
header{margin:-8px 0 24px;padding-bottom:20px;border-bottom:1px solid var(--line);font-size:18px;font-weight:700;overflow-wrap:anywhere}
img{display:block;box-sizing:content-box;height:32px;max-width:100%;margin:-6px;padding:6px;object-fit:contain;border-radius:8px;background:#fff;color:#18181b}
h1,p,button,a{unicode-bidi:plaintext}
h1{margin:14px 0 8px;font-size:22px;line-height:1.3;letter-spacing:-.01em;text-wrap:balance}
p{margin:0;color:var(--soft);overflow-wrap:anywhere}
button,a{display:block;width:100%;margin-top:24px;padding:12px;border:0;border-radius:9px;background:var(--ink);color:var(--card);font:inherit;font-weight:600;text-align:center;text-decoration:none;cursor:pointer}
:focus-visible{outline:2px solid var(--ask);outline-offset:2px}`;

const ICONS = { ask: "M3 6h18v12H3zM3 7l9 6 9-6", done: "M5 13l4 4L19 7", stop: "M12 5v9M12 19v.01" };

/** The address holds a token, so it must reach no cache, search engine or other site. */
export const HOSTED_HEADERS = {
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-robots-tag": "noindex",
  "x-content-type-options": "nosniff",
};

/** The colour fills shapes only. As text it might not be readable on a light page or on a dark one. */
function styleFor({ color, textColor }: Brand): string {
  if (!color) return STYLE;
  return `${STYLE}
button,a,svg.ask{background:${color};color:${textColor};box-shadow:inset 0 0 0 1px #8884}`;
}

function policyFor(style: string, { logoUrl }: Brand): string {
  // The scheme and not the host, since a logo's address may redirect.
  const images = logoUrl ? `data: ${new URL(logoUrl).protocol}` : "data:";
  const hash = createHash("sha256").update(style).digest("base64");
  return `default-src 'none'; style-src 'sha256-${hash}'; img-src ${images}; frame-ancestors 'none'; base-uri 'none'`;
}

export async function hostedPage(
  { status = 200, tone, title, text, button, link }: HostedPage,
  { locale, brand = {} }: Recipient,
): Promise<Response> {
  const style = styleFor(brand);
  const mark = brand.logoUrl ? html`<img src="${brand.logoUrl}" alt="${brand.name}">` : brand.name;
  const page = await html`<!doctype html>
<html lang="${locale}">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,"><title>${title}${brand.name && ` · ${brand.name}`}</title><style>${raw(style)}</style></head>
<body><main>
${mark && html`<header>${mark}</header>`}
<svg class="${tone}" viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[tone]}"/></svg>
<h1>${title}</h1>
<p>${text}</p>
${button && html`<form method="post" action="?action=${button.action}"><button>${button.label}</button></form>`}
${link && html`<a href="${link.href}">${link.label}</a>`}
</main></body>
</html>`;
  return new Response(String(page), {
    status,
    headers: {
      ...HOSTED_HEADERS,
      "content-security-policy": policyFor(style, brand),
      "content-type": "text/html; charset=utf-8",
    },
  });
}
