import { once } from "node:events";
import { createServer, type Server } from "node:http";
import next from "next";
import { rootCause, SettingsError } from "@/lib/base/errors";
import { packageRoot } from "@/lib/base/package-root";
import { setCurrentRuntime } from "@/lib/runtime/current";
import { LONGEST_DRAIN_MS, reloadWhenAsked, untilStopSignal } from "@/lib/runtime/process";
import { openRuntime, type Runtime } from "@/lib/runtime/runtime";
import { welcome } from "@/lib/runtime/welcome";
import { settingsReader } from "@/lib/settings/load";
import { withHotRoutes } from "./hot-routes";
import { listenForSmtp } from "./smtp/server";

/** Next answers a path that it cannot decode with a bare error. With its `%` escaped, it is one that names nothing. */
function withDecodablePath(url: string): string {
  return url.replace(/^[^?]*%[^?]*/, (path) => {
    try {
      decodeURIComponent(path);
      return path;
    } catch {
      return path.replaceAll("%", "%25");
    }
  });
}

async function listen(runtime: Runtime): Promise<Server> {
  const { host, port, cronDriven } = runtime.ctx.settings.environment;
  setCurrentRuntime(runtime);
  const app = next({ dev: false, dir: packageRoot(), hostname: host, port });
  await app.prepare();
  // `after()`, which sends the mail when no loop does, works only inside Next's pipeline.
  const handle = cronDriven ? app.getRequestHandler() : withHotRoutes(app.getRequestHandler());
  const server = createServer((request, response) => {
    request.url = withDecodablePath(request.url ?? "/");
    return handle(request, response);
  }).listen(port, host);
  await once(server, "listening").catch((error: unknown) => {
    if (rootCause(error).code !== "EADDRINUSE") throw error;
    throw new SettingsError(`PORT ${port} is in use on ${host}. Stop what listens there, or set another PORT.`);
  });
  return server;
}

/** Lets the requests in flight finish. A kept-alive connection is closed as soon as it falls idle. */
async function drain(server: Server): Promise<void> {
  const closingIdle = setInterval(() => server.closeIdleConnections(), 50);
  const givingUp = setTimeout(() => server.closeAllConnections(), LONGEST_DRAIN_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(closingIdle);
  clearTimeout(givingUp);
}

/** Serves an open runtime until a signal asks it to stop, then closes it. */
export async function serveRuntime(runtime: Runtime, { worker }: { worker: boolean }): Promise<void> {
  const stopped = untilStopSignal();
  try {
    const { smtp } = runtime.ctx.settings;
    const smtpListener = smtp && (await listenForSmtp(runtime, smtp));
    if (smtpListener) runtime.reloader.add(smtpListener.reload);
    const server = await listen(runtime);
    if (worker && !runtime.ctx.settings.environment.cronDriven) runtime.startEngine();
    else runtime.startAlerts();
    reloadWhenAsked(runtime, { loops: true });
    await welcome(runtime);
    await stopped;
    await Promise.all([drain(server), smtpListener?.drain(LONGEST_DRAIN_MS), runtime.stopEngine()]);
  } finally {
    await runtime.close();
  }
}

export async function serve(options: { worker: boolean }): Promise<void> {
  const readSettings = settingsReader();
  await serveRuntime(await openRuntime(readSettings(), { readSettings }), options);
}
