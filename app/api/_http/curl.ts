import { type Example, fullPath, type Route } from "./definition";

/** For a shell, in single quotes. `$TOKEN` and the like are left for it to fill in. */
const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''").replace(/\$[A-Z_]+/g, `'"$&"'`)}'`;

export function curlOf(route: Route, { body, query, key }: Example, url: string): string {
  const search = query ? `?${new URLSearchParams(query)}` : "";
  const lines = [
    `curl ${route.method === "GET" ? "" : `-X ${route.method} `}"${url}${fullPath(route).replace(/\{(\w+)\}/g, (_, name) => `$${name.toUpperCase()}`)}${search}"`,
    route.allow !== "anyone" && '-H "Authorization: Bearer $SENDLEDGER_API_KEY"',
    key && `-H "Idempotency-Key: ${key}"`,
    body !== undefined && '-H "Content-Type: application/json"',
    body !== undefined && `-d ${quoted(JSON.stringify(body, null, 2).replaceAll("\n", "\n  "))}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}
