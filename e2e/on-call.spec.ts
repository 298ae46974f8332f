import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { startFake } from "../lib/providers/fake/server";
import { choose, expect, goTo, signIn, test } from "./support/test";

const addresses = (count, domain = "example.com") =>
  Array.from({ length: count }, (_, index) => `person${index}@${domain}`);
const recipients = ({ mailbox }) => mailbox.map(({ to }) => to).sort();

test("an outage: the overview names it, and everyone gets one mail after it", { tag: "@slow" }, async ({
  page,
  launch,
}) => {
  const product = await launch();
  const { fake } = product;
  await signIn(page, product, "/", await product.addUser("oncall"));
  await expect(page.getByText("All is well.")).toBeVisible();

  fake.respond(() => ({ kind: "unavailable" }));
  const everyone = addresses(30);
  await product.notify(everyone.slice(3));
  await expect.poll(async () => (await product.get("/providers")).items[0].state).toBe("held");
  for (const email of everyone.slice(0, 3)) await product.post("/verifications", { accountId: email, email });
  await expect(
    page.getByText(/^Mail for 30 people has been waiting since .+, because main is down \(answering 503\)/),
  ).toBeVisible();

  await page.getByRole("link", { name: "3 links not sent" }).click();
  await expect(page.getByRole("table", { name: "Link not sent" }).getByRole("link")).toHaveCount(3);
  await page.goBack();
  await page.getByRole("link", { name: "Open providers" }).click();
  await expect(page.getByRole("table", { name: "Last errors of main" })).toContainText("No email vendor is available.");
  await page.getByRole("button", { name: "Probe now" }).click();
  await expect(page.getByText("The next waiting message probes it now.")).toBeVisible();
  expect(fake.mailbox).toEqual([]);

  fake.respond(null);
  await expect.poll(product.states).toEqual({ delivered: 30 });
  expect(recipients(fake)).toEqual(everyone.toSorted());
  await goTo(page, "Overview");
  await expect(page.getByText("All is well.")).toBeVisible();
});

test("200 wrong suppressions are lifted together, and the mail that they blocked arrives", { tag: "@slow" }, async ({
  page,
  launch,
}) => {
  const product = await launch();
  const { fake } = product;
  const wronged = addresses(200, "example.org");
  fake.respond(() => ({ kind: "invalid_recipient" }));
  await product.notify([...wronged, "gone@example.net"]);
  await signIn(page, product, "/", await product.addUser("oncall"));
  await expect.poll(product.states).toEqual({ undeliverable: 201 });
  fake.respond(null);

  await expect(page.getByText(/^Mail to 201 people has bounced .+ 200 of them at example.org/)).toBeVisible();
  await page.getByRole("link", { name: "Open those at example.org" }).click();
  await page.getByRole("button", { name: "Lift everything that matches" }).click();
  await expect(page.getByLabel("Retry the 200 messages that they blocked")).toBeChecked();
  await page.getByRole("button", { name: "Lift 200 suppressions" }).click();
  await expect(
    page.getByText("Lifted 200 suppressions here, and 200 at the providers. Retried 200 messages."),
  ).toBeVisible();

  await expect.poll(product.states).toEqual({ delivered: 200, undeliverable: 1 });
  expect(recipients(fake)).toEqual(wronged.toSorted());
  expect(fake.suppressions.list()).toMatchObject([{ address: "gone@example.net" }]);
  expect((await product.get("/suppressions")).items).toMatchObject([{ addressMasked: "g***@example.net" }]);
});

test("a bad template that 500 queued messages hold is mended before any of them goes", { tag: "@slow" }, async ({
  page,
  launch,
}) => {
  const product = await launch();
  const folder = path.join(product.folder, "templates/pickup");
  const write = (part, source) => writeFileSync(path.join(folder, `en.${part}.liquid`), source);
  mkdirSync(folder, { recursive: true });
  write("subject", "Ready for pickup");
  write("text", "Fetch it at the wrong door, {{ place }}.");
  await signIn(page, product, "/providers", await product.addUser("oncall"));
  await page.getByRole("button", { name: "Pause the template pickup" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Pause" }).click();
  await expect(page.getByText(/Paused by The oncall/)).toBeVisible();
  const everyone = addresses(500);
  await product.notify(everyone, { template: "pickup", data: { place: "Dock 4" } });

  write("text", "Fetch it at the front door, {{ place }}.");
  await page.getByRole("region", { name: "Templates" }).getByRole("link", { name: "500 messages" }).click();
  await choose(page, "Act on all that match", "Re-render");
  await expect(page.getByText("500 emails match. None is skipped.")).toBeVisible();
  await page.getByRole("button", { name: "Re-render 500 emails" }).click();
  await expect(page.getByText("Finished: 500 of 500 emails done.")).toBeVisible();
  await page.getByRole("button", { name: "Done" }).click();
  expect(product.fake.requests).toEqual([]);

  await goTo(page, "Providers");
  await page.getByRole("button", { name: "Resume the template pickup" }).click();
  await expect.poll(product.states).toEqual({ delivered: 500 });
  expect(recipients(product.fake)).toEqual(everyone.toSorted());
  expect(new Set(product.fake.mailbox.map(({ text }) => text.trim()))).toEqual(
    new Set(["Fetch it at the front door, Dock 4."]),
  );
});

test("review: a stale row sends nothing, ticked rows close, and a bulk retry names what it skips", async ({
  page,
  launch,
  consoleErrors,
}) => {
  const product = await launch({ providers: { spare: { type: "sandbox" } } });
  const { fake } = product;
  fake.respond(() => ({ kind: "invalid_request" }));
  const everyone = addresses(6);
  const newest = (await product.notify(everyone)).at(-1);
  await expect.poll(product.states).toEqual({ needs_review: 6 });
  fake.respond(null);
  await product.post("/suppressions", { address: everyone[0], reason: "manual" });
  await signIn(page, product, "/review");
  const rows = page.getByRole("row", { name: /Bad request/ });

  // A tick stops the refresh, so the first row is still shown after someone else has dealt with it.
  await page.getByLabel("Tick row 2").check();
  await product.post(`/messages/${newest.id}/retry`);
  await rows.first().getByRole("button", { name: "Retry" }).click();
  await expect(rows).toHaveCount(5);
  expect(consoleErrors.splice(0)).toEqual([expect.stringContaining("409")]);

  await page.getByLabel("Tick row 2").check();
  await choose(page, "Act on ticked rows", "Close");
  await page.getByLabel("Note").fill("Orders cancelled");
  await page.getByRole("button", { name: "Close 2 emails" }).click();
  await page.getByRole("button", { name: "Done" }).click();
  await expect(rows).toHaveCount(3);

  await choose(page, "Act on all that match", "Retry through…");
  await expect(page.getByText("Skips 1 to a suppressed address.")).toBeVisible();
  await page.getByRole("dialog").getByLabel("Provider").selectOption("spare");
  await page.getByRole("button", { name: "Retry 2 emails" }).click();
  await expect.poll(product.states).toEqual({ delivered: 3, closed: 2, needs_review: 1 });
  expect(recipients(fake)).toEqual([everyone[5]]);
  expect((await product.get("/sandbox/inbox")).items).toHaveLength(2);
});

test("a small installation's bad night: each repair takes what it showed, once", { tag: "@slow" }, async ({
  page,
  launch,
}) => {
  const relay = await startFake({ type: "smtp" });
  const product = await launch({
    providers: { relay: relay.settings },
    settings: {
      streams: { shipment: { retry: { base: "10ms" } }, letters: { providers: ["relay"], evidenceWindow: "100ms" } },
      alerts: { every: "1s", recipientFlood: { minimum: 20 } },
    },
  });
  const { fake } = product;
  const dialog = page.getByRole("dialog");
  const inReview = (count) => expect.poll(async () => (await product.states()).needs_review ?? 0).toBe(count);
  await signIn(page, product, "/", await product.addUser("oncall"));

  await test.step("a provider fails too little to be held, and one click retries what it stranded", async () => {
    fake.respond(() => ({ kind: "unavailable" }));
    await product.notify(addresses(2));
    await inReview(2);
    await expect(page.getByText(/^Mail for 2 people .+ main keeps failing \(answering 503\)/)).toBeVisible();
    await page.getByRole("link", { name: "Open providers" }).click();
    await expect(page.getByRole("heading", { name: "main Failing" })).toBeVisible();
    fake.respond(null);
    await page.getByRole("button", { name: "Retry them" }).click();
    await expect(page.getByText("Finished: 2 of 2 emails done.")).toBeVisible();
    await dialog.getByRole("button", { name: "Done" }).click();
  });

  await test.step("more arrive while the dialog is open, and the button is clicked twice", async () => {
    const lose = async (address, count) => {
      relay.respond(() => ({ kind: "lose_reply", sent: true }));
      await product.notify([address], { stream: "letters", subject: "Hello", text: "A letter." });
      await inReview(count);
      relay.respond(null);
    };
    await lose("ann@example.org", 1);
    await lose("bo@example.org", 2);
    await page.goto(`${product.url}/review?reason=outcome_unknown`);
    await choose(page, "Act on all that match", "Retry");
    await expect(dialog).toContainText("2 emails match.");
    await lose("cy@example.org", 3);
    await dialog.getByLabel("Send even where").check();
    await expect(dialog).toContainText("2 emails match. None is skipped.");
    await lose("di@example.org", 4);
    await dialog.getByRole("button", { name: "Retry 2 emails" }).dblclick();
    await expect(dialog).toContainText("Finished: 2 of 2 emails done.");
    await dialog.getByRole("button", { name: "Done" }).click();
    await expect.poll(() => recipients(relay).join().replaceAll("@example.org", "")).toBe("ann,ann,bo,bo,cy,di");
    expect((await product.get("/audit?action=bulk.")).items).toHaveLength(2);
  });

  await test.step("one is found in the provider's log, and one is closed by mistake", async () => {
    await product.notify(["malformed@example.com"]);
    await choose(page, "Actions for c***", "Mark as sent");
    await dialog.getByRole("button", { name: "Mark this message as sent" }).click();
    await choose(page, "Actions for d***", "Close");
    await dialog.getByRole("button", { name: "Close this message" }).click();
    await expect(page.getByText("1 email needs review in the others.")).toBeVisible();
    await page.goto(`${product.url}/messages?state=closed`);
    await choose(page, "Actions for d***", "Reopen");
    await dialog.getByRole("button", { name: "Reopen this message" }).click();
    await inReview(2);
    await goTo(page, "Review");
    await page.getByRole("button", { name: "4xx 1" }).click();
    await expect(page.locator("tbody tr")).toHaveText([/Bad request/]);
  });

  await test.step("one domain refuses, and its share leads to its rows", async () => {
    await product.notify(addresses(12, "mail.example").map((address) => `full+${address}`));
    await inReview(14);
    await goTo(page, "Overview");
    await expect(page.getByText(/^The mail server of mail.example has refused mail for 12 people/)).toBeVisible();
    await page.getByRole("link", { name: "Open recipient domains" }).click();
    await page.getByRole("link", { name: "12 refused at mail.example" }).click();
    await expect(page.getByRole("table", { name: "Messages" }).locator("tbody tr")).toHaveCount(12);
  });

  await test.step("a loop's alert leads to the pause, and the overview to Resume", async () => {
    await product.notify(Array(20).fill("eve@example.com"));
    await goTo(page, "Alerts");
    await page.getByRole("link", { name: "Go to the pause" }).click();
    await dialog.getByRole("button", { name: "Pause" }).click();
    await expect(page.getByText(/Paused by The oncall/)).toBeVisible();
    await product.notify(["fay@example.com"]);
    await goTo(page, "Overview");
    await page.getByRole("button", { name: "Resume the stream shipment" }).click();
    await expect.poll(() => recipients(fake)).toContain("fay@example.com");
  });

  await test.step("a held sender is on the overview, its provider and its mail, with the repair", async () => {
    fake.respond(({ from }) => (from.includes("news@") ? { kind: "unverified_sender" } : undefined));
    const [held] = await product.notify(["gus@example.com"], {
      from: "news@shop.example",
      subject: "News",
      text: "Hello",
    });
    for (const path of ["/", `/messages/${held.id}`, "/providers"]) {
      await page.goto(product.url + path);
      await expect(page.getByText(/Verify th(at|e) sender or its domain/)).toBeVisible();
    }
    await expect(page.getByRole("button", { name: "Probe now" })).toBeVisible();
  });
  await relay.close();
});

test("mail with copies: a domain's number shows behind its link, and rows name their app and the copy that failed", async ({
  page,
  launch,
}) => {
  const product = await launch({ settings: { providers: { main: { type: "sandbox" } }, apps: { shop: {} } } });
  const content = { subject: "Receipt", text: "Thank you." };
  await product.notify(["ann@example.com"], { ...content, cc: ["bob@example.com", "invalid@example.com"] });
  await product.notify(["cy@example.com"], content);
  await expect.poll(product.states).toEqual({ delivered: 2, undeliverable: 1 });

  await signIn(page, product, "/domains");
  await page
    .getByRole("row", { name: /example\.com/ })
    .getByRole("link")
    .first()
    .click();
  await expect(page.getByText("4 emails", { exact: true })).toBeVisible();
  await expect(page.getByRole("button", { name: "All 4" })).toBeVisible();
  await page.getByRole("button", { name: "Undeliverable 1" }).click();
  await expect(page.locator("tbody tr")).toHaveText([/i\*+@example\.com · copy.*default · shipment/]);

  await product.post("/verifications", { accountId: "a1", email: "invalid@example.com" });
  await page.goto(`${product.url}/verifications?stage=rejected`);
  await expect(page.locator("tbody tr")).toHaveText([/default · a1/]);
});
