import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { Sendledger } from "sendledger-sdk";
import { createAuth } from "./auth";
import { accountPage, codePage, resetPage, sentPage, signInPage } from "./pages";

const { SENDLEDGER_URL = "http://127.0.0.1:3000", SENDLEDGER_API_KEY = "", APP_PORT = "4000" } = process.env;
const url = `http://127.0.0.1:${APP_PORT}`;
const auth = createAuth(new Sendledger({ url: SENDLEDGER_URL, apiKey: SENDLEDGER_API_KEY }), url);

const app = new Hono()
  .all("/api/auth/*", (c) => auth.handler(c.req.raw))
  .get("/", async (c) => {
    const session = await auth.api.getSession({ headers: c.req.raw.headers });
    return c.html(session ? accountPage(session.user.email) : signInPage);
  })
  .get("/sent", (c) => c.html(sentPage))
  .get("/code", (c) => c.html(codePage))
  .get("/reset", (c) => c.html(resetPage(c.req.query("token"))));

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(APP_PORT) }, () => console.log(`The app is at ${url}`));
