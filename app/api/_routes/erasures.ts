import { erase, erasureInput, erasureView } from "@/lib/operations/maintenance/erase";
import { type Route, route } from "../_http/route";

export const erasureRoutes: Route[] = [
  route({
    method: "POST",
    path: "/erasures",
    summary: "Erase one person, by address or by account",
    allow: ["admin"],
    body: erasureInput,
    answer: erasureView,
    handle: ({ ctx, body }) => erase(ctx, body),
  }),
];
