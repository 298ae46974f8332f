import { handlersAt } from "@/app/api/_http/handlers";

// Next would answer an unknown path with a page.
export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/{...path}", {});
