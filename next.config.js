// In JavaScript, because Next would need its native compiler at each start to read TypeScript.
/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // `next dev` would write files of its own into the checkout.
  agentRules: false,
  experimental: { agentUpgrade: false },
  // These read their own files at run time, or are too large to be worth bundling.
  serverExternalPackages: [
    "@electric-sql/pglite",
    "@opentelemetry/core",
    "@opentelemetry/exporter-trace-otlp-http",
    "@opentelemetry/exporter-trace-otlp-proto",
    "@opentelemetry/resources",
    "@opentelemetry/sdk-trace-base",
    "pino",
    "pino-pretty",
    "undici",
    "nodemailer",
    "mailauth",
    "proper-lockfile",
  ],
  // `npm run typecheck` does this, and a build on a user's machine need not.
  typescript: { ignoreBuildErrors: true },
};
