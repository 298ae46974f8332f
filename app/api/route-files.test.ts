import { expect, test } from "vitest";
import { routeFolders } from "@/test/support/api";
import { worldForTest } from "@/test/support/world";

test("each route file is in the OpenAPI document, under the URL of its folder", async () => {
  const { paths } = (await (await worldForTest()).get("/openapi.json")).body;
  const urls = routeFolders
    .filter((folder) => !folder.includes("[..."))
    .map((folder) => `/api/${folder.replace(/\[(\w+)\]/g, "{$1}")}`);
  expect(Object.keys(paths).sort()).toEqual(urls.sort());
});
