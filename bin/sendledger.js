#!/usr/bin/env node
import { fileURLToPath } from "node:url";

process.env.SENDLEDGER_PACKAGE_ROOT = fileURLToPath(new URL("..", import.meta.url));
process.env.NODE_ENV ??= "production";
process.env.NEXT_TELEMETRY_DISABLED = "1";

await import("../dist/main.js");
