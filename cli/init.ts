import { cpSync, existsSync } from "node:fs";
import path from "node:path";
import { packageRoot } from "@/lib/base/package-root";

const FILES = { "sendledger.yaml": "sendledger.example.yaml", templates: "templates" };

export function init(): void {
  for (const [target, source] of Object.entries(FILES)) {
    const exists = existsSync(target);
    if (!exists) cpSync(path.join(packageRoot(), source), target, { recursive: true });
    console.log(exists ? `Kept ${target}, which is already here.` : `Wrote ${target}.`);
  }
}
