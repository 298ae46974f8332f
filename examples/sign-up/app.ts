import { type Context, Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { csrf } from "hono/csrf";
import { type Sendledger, SendledgerError } from "sendledger-sdk";
import { accountPage, problemPage, signUpPage } from "./pages";

interface Account {
  id: string;
  verificationId: string;
}

/** A sign-up flow with no tokens, mail or expiry of its own. It keeps one id for each account. */
export function signUpApp(ledger: Sendledger, url: string): Hono {
  // In place of your database and your sessions.
  const accounts = new Map<string, Account>();
  const signedIn = (c: Context): Account | undefined => accounts.get(getCookie(c, "session") ?? "");

  const app = new Hono().use(csrf());

  app.get("/", async (c) => {
    const account = signedIn(c);
    return c.html(account ? accountPage(await ledger.verifications.get(account.verificationId)) : signUpPage());
  });

  // A person who is signed in is correcting their address, which revokes the links to the old one.
  app.post("/sign-up", async (c) => {
    const accountId = signedIn(c)?.id ?? crypto.randomUUID();
    const email = String((await c.req.parseBody()).email);
    const verification = await ledger.verifications.create({ accountId, email, redirectUrl: url });
    const session = crypto.randomUUID();
    accounts.set(session, { id: accountId, verificationId: verification.id });
    setCookie(c, "session", session, { httpOnly: true, sameSite: "Lax" });
    return c.redirect("/", 303);
  });

  app.post("/resend", async (c) => {
    const account = signedIn(c);
    if (account) await ledger.verifications.resend(account.verificationId);
    return c.redirect("/", 303);
  });

  app.onError((error, c) => {
    if (!(error instanceof SendledgerError)) throw error;
    return c.html(problemPage(error));
  });

  return app;
}
