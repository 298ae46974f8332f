const SOMEWHERE = "http://dashboard.invalid";

/** Where to go after signing in. Anything that would leave the dashboard becomes its front page. */
export function nextPath(asked: string | undefined): string {
  const url = URL.parse(asked ?? "/", SOMEWHERE);
  // Dot segments can leave a path of "//host", which a browser reads as another site.
  return url?.origin === SOMEWHERE && !url.pathname.startsWith("//") ? url.pathname + url.search : "/";
}
