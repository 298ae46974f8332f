import { systemClock } from "@/lib/base/clock";
import { loadSettings } from "@/lib/base/settings/load";
import { checkTemplates } from "@/lib/templates/check";

export function check(): void {
  const templates = checkTemplates(loadSettings(), systemClock.now());
  for (const { name, variants, problems } of templates) {
    console.log(
      `${problems.length === 0 ? "ok  " : "FAIL"} ${name} (${variants.map(({ locale }) => locale).join(", ")})`,
    );
    for (const problem of problems) console.log(`     ${problem}`);
  }
  if (templates.some(({ problems }) => problems.length > 0)) process.exitCode = 1;
}
