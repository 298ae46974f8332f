import { z } from "zod";
import type { Finding } from "@/lib/providers/provider";

export const findingView = z
  .object({
    subject: z.string().describe("A provider's name, a sender's domain, or `ledger`."),
    check: z.string(),
    level: z.enum(["ok", "warning", "problem"]),
    summary: z.string(),
    fix: z.string().nullable().describe("Null only when nothing is wrong."),
    unanswered: z.boolean().optional().describe("True if the lookup failed, so that nothing is known either way."),
  })
  .meta({ id: "Finding" });
export type FindingView = z.output<typeof findingView>;

export const about = (subject: string, findings: Finding[]): FindingView[] =>
  findings.map((one) => ({ subject, ...one }));
