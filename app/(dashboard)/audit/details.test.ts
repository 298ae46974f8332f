import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";
import { Details } from "./details";

test("details say which state came before an action, and give a new stream in words", async () => {
  const world = await worldForTest();
  const { id } = await world.send("malformed@example.com");
  await world.dispatch();
  await world.post(`/messages/${id}/close`);
  world.rewrite({ streams: { digest: {} } });
  await world.post("/settings/reload");
  const shown = async (action) =>
    renderToStaticMarkup(createElement(Details, (await world.get(`/audit?action=${action}`)).body.items[0]));
  expect(await shown("message.close")).toContain("before that it was: Needs review (bad request)");
  expect(await shown("settings.reload")).toMatch(/<code>streams\.digest: added<\/code>.+<details>/);
});
