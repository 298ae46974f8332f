import { systemClock } from "@/lib/base/clock";
import { checkTemplates } from "@/lib/intake/templates/check";
import { templateLibrary } from "@/lib/intake/templates/library";
import { checkPageWords } from "@/lib/intake/templates/page-words";
import { within } from "@/lib/policy/apps";
import { loadSettings } from "@/lib/settings/load";
import { type Settings, settingsOf } from "@/lib/settings/settings";

function report(name: string, { locales, problems }: { locales: string[]; problems: string[] }): void {
  console.log(`${problems.length === 0 ? "ok  " : "FAIL"} ${name} (${locales.join(", ")})`);
  for (const problem of problems) console.log(`     ${problem}`);
  if (problems.length > 0) process.exitCode = 1;
}

function checkApp(app: string, settings: Settings): void {
  for (const { name, variants, problems } of checkTemplates(settings, systemClock.now()))
    report(within(app, name), { locales: variants.map(({ locale }) => locale), problems });
  report(within(app, "pages.*.yaml"), checkPageWords(templateLibrary(settings)));
}

export function check(): void {
  const settings = loadSettings();
  for (const app of Object.keys(settings.apps)) checkApp(app, settingsOf(settings, app));
}
