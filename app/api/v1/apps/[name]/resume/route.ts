import { handlersAt } from "@/app/api/_http/handlers";
import { pausing } from "@/app/api/v1/pausing";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/apps/{name}/resume", {
  POST: pausing("app", "resume"),
});
