import type { ReactNode } from "react";
import { plural } from "@/components/format";
import { Card } from "@/components/ui/page";
import type { SettingsView } from "@/lib/operations/settings/processes";
import { leavesOf } from "@/lib/operations/settings/words";

const BY_NAME = ["providers", "streams", "apps"];

/** A group for each provider, stream and app, one for each other section, and one for what stands alone. */
function groupsOf(settings: SettingsView["settings"]): [title: string, value: unknown][] {
  const entries = Object.entries(settings);
  const sections = entries.filter(([, value]) => typeof value === "object" && Object.keys(value ?? {}).length > 0);
  return [
    ["General", Object.fromEntries(entries.filter(([, value]) => typeof value !== "object"))],
    ...sections.flatMap(([key, section]): [string, unknown][] =>
      BY_NAME.includes(key)
        ? Object.entries(section ?? {}).map(([name, value]) => [`${key}.${name}`, value])
        : [[key, section]],
    ),
  ];
}

export function InForce({ settings }: Pick<SettingsView, "settings">): ReactNode {
  return (
    <Card flush title="In force" description="With the defaults filled in, and secrets hidden.">
      {groupsOf(settings).map(([title, value], index) => {
        const leaves = leavesOf(value);
        return (
          <details key={title} open={index === 0} className="border-b last:border-b-0">
            <summary className="cursor-pointer px-4 py-3">
              <span className="font-medium">{title}</span>{" "}
              <span className="text-muted text-xs">{plural(leaves.length, "setting")}</span>
            </summary>
            <dl className="grid grid-cols-1 gap-1.5 px-4 pb-3 font-mono text-xs sm:pl-8">
              {leaves.map(([path, text]) => (
                <div key={path} className="grid grid-cols-1 gap-x-4 sm:grid-cols-[18rem_1fr]">
                  <dt className="wrap-anywhere text-muted">{path || title}</dt>
                  <dd className="wrap-anywhere">{text}</dd>
                </div>
              ))}
            </dl>
          </details>
        );
      })}
    </Card>
  );
}
