import { systemClock } from "@/lib/base/clock";
import { checkTemplates } from "@/lib/intake/templates/check";
import { loadSettings } from "@/lib/settings/load";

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
