import { Hono } from "hono";
import { Sendledger } from "sendledger-sdk";
import { createAuth } from "./auth";
import { accountPage, codePage, confirmedPage, deadLinkPage, resetPage, sentPage, signInPage } from "./pages";

const SENDS_MAIL = ["sign-up/email", "request-password-reset", "sign-in/magic-link", "email-otp/send-verification-otp"];

export function createApp(url: string, ledger: { url: string; apiKey: string }) {
  const auth = createAuth(new Sendledger(ledger), url);
  const sessionOf = ({ headers }: Request) => auth.api.getSession({ headers });
  const isUp = (): Promise<boolean> =>
    fetch(`${ledger.url}/api/health`, { signal: AbortSignal.timeout(3000) }).then(
      ({ ok }) => ok,
      () => false,
    );

  return (
    new Hono()
      // A failed send would tell a stranger that the account exists. Asking first gives every address the same answer.
      .on(
        "POST",
        SENDS_MAIL.map((path) => `/api/auth/${path}`),
        async (c, next) =>
          (await isUp()) ? next() : c.json({ message: "We cannot send email just now. Please try again soon." }, 503),
      )
      .all("/api/auth/*", (c) => auth.handler(c.req.raw))
      // better-auth sends a link that is used or has expired on to its page, with an error in the query.
      .get("*", (c, next) => (c.req.query("error") ? c.html(deadLinkPage) : next()))
      .get("/", async (c) => {
        const session = await sessionOf(c.req.raw);
        return c.html(session ? accountPage(session.user.email) : signInPage);
      })
      // Only the first use of a confirmation link signs in.
      .get("/confirmed", async (c) => ((await sessionOf(c.req.raw)) ? c.redirect("/") : c.html(confirmedPage)))
      .get("/sent", (c) => c.html(sentPage))
      .get("/code", (c) => c.html(codePage))
      .get("/reset", (c) => c.html(resetPage(c.req.query("token"))))
  );
}
