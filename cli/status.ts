import { tellTrouble } from "@/app/(dashboard)/_overview/tell-trouble";
import { formatCount, formatSpan } from "@/components/format";
import { SECOND } from "@/lib/base/clock";
import type { Backlog } from "@/lib/reports/backlog";
import type { Trouble } from "@/lib/reports/troubles";
import { callServer } from "./server-api";

type StreamBacklog = Backlog["items"][number];

const span = (seconds: number): string => formatSpan(seconds * SECOND);

function tellBacklog(backlog: StreamBacklog): string {
  const { stream, waiting, scheduled, oldestSeconds, perSecond, drainsInSeconds, waitsFor } = backlog;
  const pace =
    drainsInSeconds === null
      ? "Nothing is moving."
      : `At ${formatCount(perSecond)} a second, it clears in ${span(drainsInSeconds)}.`;
  const due =
    waiting > 0
      ? `${formatCount(waiting)} waiting, the oldest for ${span(oldestSeconds)}${waitsFor ? `, because ${waitsFor}` : ""}. ${pace}`
      : "nothing waiting.";
  return `${stream}: ${due}${scheduled > 0 ? ` ${formatCount(scheduled)} scheduled.` : ""}`;
}

function tell(troubles: Trouble[], backlog: StreamBacklog[]): string[] {
  // Whatever stops mail outranks whatever only slows it.
  const told = troubles.map(tellTrouble).sort((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad"));
  const busy = backlog.filter(({ waiting, scheduled }) => waiting + scheduled > 0);
  return [
    ...told.flatMap(({ tone, sentence, advice }) => [
      `${tone === "bad" ? "FAIL" : "WARN"} ${sentence}`,
      `     ${advice}`,
    ]),
    ...(told.length === 0 ? ["All is well."] : []),
    "",
    ...(busy.length > 0 ? busy.map(tellBacklog) : ["No mail is waiting."]),
  ];
}

export async function status({ json }: { json?: boolean }): Promise<void> {
  const [{ items: troubles }, { items: backlog }] = await Promise.all([
    callServer<{ items: Trouble[] }>("/troubles"),
    callServer<Backlog>("/backlog"),
  ]);
  // A trouble may quote a provider.
  const lines = tell(troubles, backlog).map((line) => line.replace(/\p{Cc}+/gu, " "));
  console.log(json ? JSON.stringify({ troubles, backlog }, null, 2) : lines.join("\n"));
  if (troubles.length > 0) process.exitCode = 1;
}
