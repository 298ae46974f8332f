import type { ReactNode } from "react";
import { Shell } from "@/components/shell/shell";
import { maskAddress } from "@/lib/base/address";
import { currentRuntime } from "@/lib/runtime/current";
import { requireViewer } from "../_session";

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const viewer = await requireViewer();
  const runtime = currentRuntime();
  const { ctx } = runtime;
  const providers = [...ctx.providers.values()];
  const streams = Object.keys(ctx.settings.streams);
  const installation = {
    providers: providers.map(({ name }) => name),
    sandboxes: providers.filter(({ type }) => type === "sandbox").map(({ name }) => name),
    streams,
    apps: Object.keys(ctx.settings.apps),
    appStreams: Object.fromEntries(
      Object.entries(ctx.settings.apps).map(([name, app]) => [name, app.streams ?? streams]),
    ),
    allowed: ctx.settings.recipients?.allow.map((one) => (one.startsWith("@") ? one : maskAddress(one))) ?? null,
    demo: "incidents" in runtime,
    passwords: !ctx.settings.oidc?.only,
  };
  return (
    <Shell viewer={viewer} installation={installation}>
      {children}
    </Shell>
  );
}
