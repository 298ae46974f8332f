import { serve } from "@hono/node-server";
import { createApp } from "./app";

const { SENDLEDGER_URL = "http://127.0.0.1:3000", SENDLEDGER_API_KEY = "", APP_PORT = "4000" } = process.env;
const url = `http://127.0.0.1:${APP_PORT}`;
const app = createApp(url, { url: SENDLEDGER_URL, apiKey: SENDLEDGER_API_KEY });

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(APP_PORT) }, () => console.log(`The app is at ${url}`));
