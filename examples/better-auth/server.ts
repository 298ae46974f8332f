import { serve } from "@hono/node-server";
import { Sendledger } from "sendledger-sdk";
import { createAuth } from "./auth";

const { SENDLEDGER_URL = "http://127.0.0.1:3000", SENDLEDGER_API_KEY = "", APP_PORT = "4000" } = process.env;
const url = `http://127.0.0.1:${APP_PORT}`;
const auth = createAuth(new Sendledger({ url: SENDLEDGER_URL, apiKey: SENDLEDGER_API_KEY }), url);

serve({ fetch: auth.handler, hostname: "127.0.0.1", port: Number(APP_PORT) }, () => console.log(`Auth is at ${url}`));
