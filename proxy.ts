import { randomBytes } from "node:crypto";
import { type NextRequest, NextResponse } from "next/server";
import { isHiddenOnPublicHost } from "@/lib/access/origins";
import { currentRuntime, hasCurrentRuntime } from "@/lib/runtime/current";
import { type Environment, readEnvironment } from "@/lib/settings/environment";

// Next buffers the body of every request that passes here and cuts it at 10 MB, so the API stays out and makes its own
// check of the host. The pages that recipients open set their own, stricter policy.
export const config = { matcher: "/((?!api/|verify(?:/|$)|unsubscribe(?:/|$)|_next/static/).*)" };

function contentSecurityPolicy(nonce: string): string {
  return [
    "default-src 'self'",
    // React evaluates source to rebuild stack traces, in development only.
    `script-src 'nonce-${nonce}' 'strict-dynamic'${process.env.NODE_ENV === "development" ? " 'unsafe-eval'" : ""}`,
    // Charts, menus and previewed mail are positioned by style attributes, which cannot carry a nonce.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "font-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

let withoutRuntime: Environment | undefined;

/** The runtime's follows a reload, and the demo's ignores most variables. A host may run this apart from any runtime. */
function currentEnvironment(): Environment {
  if (hasCurrentRuntime()) return currentRuntime().ctx.settings.environment;
  withoutRuntime ??= readEnvironment(process.env);
  return withoutRuntime;
}

export function proxy(request: NextRequest): NextResponse {
  if (isHiddenOnPublicHost(currentEnvironment(), request)) return new NextResponse("Not found", { status: 404 });

  const nonce = randomBytes(16).toString("base64");
  const policy = contentSecurityPolicy(nonce);
  const forPage = new Headers(request.headers);
  // Next reads the nonce for its own scripts out of the request's copy of the policy.
  forPage.set("content-security-policy", policy);
  forPage.set("x-nonce", nonce);
  forPage.set("x-path", request.nextUrl.pathname + request.nextUrl.search);

  return NextResponse.next({
    request: { headers: forPage },
    headers: {
      "content-security-policy": policy,
      "referrer-policy": "same-origin",
      "x-content-type-options": "nosniff",
    },
  });
}
