import { Problem } from "@/lib/base/errors";
import type { Environment } from "@/lib/settings/environment";

type Urls = Pick<Environment, "url" | "publicUrl">;

function isOwnOrigin({ url }: Urls, headers: Headers): boolean {
  const site = headers.get("sec-fetch-site");
  if (site) return site === "same-origin" || site === "none";
  // Browsers leave that header out on plain HTTP, but send Origin with every change. No Origin means no browser.
  const origin = headers.get("origin");
  if (origin === null) return true;
  return origin === new URL(url).origin || URL.parse(origin)?.host === headers.get("host");
}

/** A browser attaches cookies whichever page asks, so a change made with one must come from our own pages. */
export function refuseCrossOrigin(urls: Urls, { method, headers }: Request): void {
  if (method === "GET" || method === "HEAD" || isOwnOrigin(urls, headers)) return;
  throw new Problem("forbidden", "This request came from another site. Use the dashboard, or an API key.");
}

const PUBLIC_PATH = /^\/(verify|unsubscribe|api\/hooks)(\/|$)/;

/** When links in mail have a host of their own, that host serves only verify, unsubscribe and hooks. */
export function isHiddenOnPublicHost(urls: Urls, request: Request): boolean {
  if (urls.url === urls.publicUrl) return false;
  const [dashboard, open, asked] = [new URL(urls.url), new URL(urls.publicUrl), new URL(request.url)];
  if (dashboard.host === open.host || PUBLIC_PATH.test(asked.pathname)) return false;

  const { headers } = request;
  // A proxy may put the host in either header. Forging one can only hide a page from whoever forged it.
  const named = [headers.get("host") ?? asked.host, ...(headers.get("x-forwarded-host")?.split(",") ?? [])];
  return named.some((host) => {
    const given = URL.parse(`${open.protocol}//${host.trim()}`);
    // A proxy may also drop or change the port, so the port counts only where nothing else differs.
    return (
      given?.hostname.replace(/\.$/, "") === open.hostname &&
      (dashboard.hostname !== open.hostname || given.port === open.port)
    );
  });
}

const SOMEWHERE = "http://dashboard.invalid";

/** Where to go after signing in. Anything that would leave the dashboard becomes its front page. */
export function nextPath(asked: string | undefined): string {
  const url = URL.parse(asked ?? "/", SOMEWHERE);
  // Dot segments can leave a path of "//host", which a browser reads as another site.
  return url?.origin === SOMEWHERE && !url.pathname.startsWith("//") ? url.pathname + url.search : "/";
}
