import { expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";
import { hideSecrets } from "./hide-secrets";

const MAIL = { from: "shop@example.com", to: "ann@example.com", subject: "Hello" };
const shown = (mail) => Object.values(hideSecrets({ ...MAIL, ...mail })).join(" ");

test.each([
  ["https://app.example.com/v?t=secretword", "secretword"],
  ["app.example.com/v/secretword", "secretword"],
  ["myapp://verify/secretword", "secretword"],
  ["482913", "4829"],
  ["482 913", "913"],
  ["482-913", "913"],
  ["4 8 2 9 1 3", "2 9"],
  ["48-29-13", "29"],
  ["48.29.13", "29"],
  ["4 - 8 - 2 - 9", "8 - 2"],
  ["K7Q2-M9XA", "M9XA"],
  ["K7Q M9X", "M9X"],
  ["QWERTZ", "QWERTZ"],
  ["QWER TZUI", "TZUI"],
  ["４８２９１３", "４８２９"],
  ["ann@example.com", "ann@"],
])("hides %s in every part", (secret, telling) => {
  const line = `Please use ${secret} today`;
  const view = shown({ subject: line, text: line, html: `<p>${line}</p>` });
  expect(view).not.toContain(telling);
  expect(view.match(/Please use .+? today/g)).toHaveLength(3);
});

test.each([
  '<a href="https://x.example/secretword" title="secretword">Confirm</a>',
  '<img src="https://x.example/secretword.png" alt="secretword">',
  '<p style="background:url(https://x.example/secretword)">Hi</p>',
  '<form action="https://x.example/secretword"><input value="secretword"></form>',
  '<meta http-equiv="refresh" content="0;url=https://x.example/secretword">',
  "<!-- secretword --><script>secretword</script><style>a::after{content:'secretword'}</style>",
  "<p>https:&#47;&#47;x.example&#47;secretword</p>",
  "<p>https://x.example/?user=7&amp;token=secretword</p>",
  "<p>https://x.example/<wbr>secretword</p>",
])("leaves no way to read %s", (html) => {
  expect(shown({ html })).not.toContain("secretword");
});

test("text that looks like markup stays text", () => {
  expect(hideSecrets({ ...MAIL, html: "<p>&lt;i&gt;Tea &amp;amp; cake</p>" }).html).toBe(
    "<p>&lt;i&gt;Tea &amp;amp; cake</p>",
  );
});

test("hides a code that is set one character to a cell", () => {
  expect(shown({ html: "<table><tr><td>4</td><td>8</td><td>Z</td><td>9</td></tr></table>" })).not.toMatch(/[48Z9]/);
});

test("a preview shows the words of a verification and neither our link nor the app's", async () => {
  const world = await worldForTest();
  const link = "https://app.example.com/confirm/plainwords";
  const ours = await world.verify("ann@example.com");
  const theirs = await world.verify("bob@example.com", { link, expiresAt: "2026-01-16T00:00:00Z" });
  await world.drain();
  expect(world.fake.mailbox.find(({ to }) => to === "bob@example.com").html).toContain(link);

  for (const { delivery } of [ours, theirs]) {
    const { body } = await world.get(`/messages/${delivery.messageId}/preview`);
    expect(body.html).toContain("Confirm address");
    expect(JSON.stringify(body)).not.toMatch(/slv_|plainwords|href|ann@|bob@/);
  }
});
