import { expect, test } from "vitest";
import { worldForTest } from "../support/world";
import { breaksBetween } from "./breaks";
import released from "./openapi-0.1.0.json";

test("every route, field and value of 0.1.0 is still there, and no input has become required", async () => {
  const { body } = await (await worldForTest()).get("/openapi.json");
  expect(breaksBetween(released, body)).toEqual([]);
});

const intake = ({ paths }) => paths["/api/v1/messages"].post;
const input = (document) => intake(document).requestBody.content["application/json"].schema;
const message = ({ components }) => components.schemas.Message;

test.each([
  ["POST /api/v1/messages is gone", ({ paths }) => delete paths["/api/v1/messages"].post],
  ["POST /api/v1/messages 202.toMasked is gone", (document) => delete message(document).properties.toMasked],
  [
    "GET /api/v1/messages 200.items[].state lost the value closed",
    (document) => message(document).properties.state.enum.pop(),
  ],
  ["POST /api/v1/messages 202.id may now be missing", (document) => message(document).required.shift()],
  ["POST /api/v1/messages body.subject is now required", (document) => input(document).required.push("subject")],
  [
    "POST /api/v1/messages body.to has a tighter limit",
    (document) => Object.assign(input(document).properties.to, { maxLength: 9 }),
  ],
  [
    "POST /api/v1/messages App is now required",
    (document) => intake(document).parameters.push({ name: "App", required: true }),
  ],
])("the comparison finds that %s", (found, change) => {
  const changed = structuredClone(released);
  change(changed);
  expect(breaksBetween(released, changed)).toContain(found);
});
