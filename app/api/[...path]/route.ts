import { currentRuntime } from "@/lib/runtime/current";
import { serveRoutes } from "../_http/serve";
import { routes } from "../_routes";

export const dynamic = "force-dynamic";

let api: ReturnType<typeof serveRoutes> | undefined;

async function handle(request: Request): Promise<Response> {
  api ??= serveRoutes(await currentRuntime(), routes);
  return api(request);
}

export { handle as DELETE, handle as GET, handle as PATCH, handle as POST, handle as PUT };
