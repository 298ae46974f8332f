import { z } from "zod";
import { type Clock, MINUTE, SECOND } from "@/lib/base/clock";
import { rootCause } from "@/lib/base/errors";
import type { OAuth2Settings } from "@/lib/settings/smtp";
import { lenient, maybe, text } from "../common/json";
import { HttpClient } from "../http/client";
import { SEND_REPLY_BYTES } from "../http/reply";
import type { ProviderTools } from "../provider";
import { RefreshToken } from "./refresh-token";

const readAnswer = lenient({
  access_token: text,
  refresh_token: text,
  expires_in: maybe(z.coerce.number().positive()),
  error: text,
  error_description: text,
});

const TIMEOUT_MS = 10 * SECOND;
/** For a token server that does not say. */
const USUAL_LIFE_SECONDS = 300;

/** Access tokens for XOAUTH2, by the client credentials grant or from a refresh token (RFC 6749). */
export class AccessTokens {
  readonly #settings: OAuth2Settings;
  readonly #clock: Clock;
  readonly #http: HttpClient;
  readonly #refreshToken: RefreshToken | undefined;
  #held: { token: string; until: number } | undefined;
  #fetching: Promise<string> | undefined;

  constructor(settings: OAuth2Settings, { clock, tokenStore }: ProviderTools) {
    this.#settings = settings;
    this.#clock = clock;
    this.#http = new HttpClient(new URL(settings.tokenUrl).origin, { accept: "application/json" });
    this.#refreshToken = settings.refreshToken ? new RefreshToken(settings.refreshToken, tokenStore) : undefined;
  }

  get secrets(): (string | undefined)[] {
    return [this.#settings.clientSecret, ...(this.#refreshToken?.secrets ?? []), this.#held?.token];
  }

  /** Connections that open together share one request. A refusal has nodemailer's code for a failed login. */
  async get(): Promise<string> {
    if (this.#held && this.#clock.now() < this.#held.until) return this.#held.token;
    this.#fetching ??= this.#fetch().finally(() => {
      this.#fetching = undefined;
    });
    return this.#fetching;
  }

  /** The relay refused it, so the next login asks for another. */
  expire(token: string): void {
    if (this.#held?.token === token) this.#held.until = 0;
  }

  close(): Promise<void> {
    return this.#http.close();
  }

  async #fetch(): Promise<string> {
    let refusal: unknown;
    for await (const refreshToken of this.#refreshToken?.candidates() ?? [undefined]) {
      try {
        return await this.#exchange(refreshToken);
      } catch (error) {
        if (rootCause(error).code !== "EAUTH") throw error;
        refusal = error;
      }
    }
    throw refusal;
  }

  async #exchange(refreshToken: string | undefined): Promise<string> {
    const { tokenUrl, clientId, clientSecret, scope } = this.#settings;
    const { pathname, search } = new URL(tokenUrl);
    const fields = {
      grant_type: refreshToken ? "refresh_token" : "client_credentials",
      client_id: clientId,
      client_secret: clientSecret,
      refresh_token: refreshToken,
      scope,
    };
    const given = Object.entries(fields).filter((field): field is [string, string] => field[1] !== undefined);
    const answer = await this.#http.exchange({
      method: "POST",
      path: pathname + search,
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: new URLSearchParams(given).toString(),
      timeoutMs: TIMEOUT_MS,
      maxBytes: SEND_REPLY_BYTES,
    });
    if (answer.status === null) throw new Error(`the token server did not answer: ${answer.cause}`);
    const {
      access_token,
      refresh_token,
      expires_in = USUAL_LIFE_SECONDS,
      error,
      error_description,
    } = readAnswer(answer.text);
    if (answer.status !== 200 || !access_token) {
      const said = [error ?? "no access token", error_description].filter(Boolean).join(": ");
      const isPassing = answer.status >= 500 || answer.status === 429 || answer.status === 408;
      throw Object.assign(
        new Error(`The token server answered ${answer.status}, ${said}`),
        isPassing ? {} : { code: "EAUTH" },
      );
    }
    // Some servers replace the refresh token each time that it is used.
    if (refresh_token) await this.#refreshToken?.replace(refresh_token);
    const lifeMs = expires_in * SECOND;
    this.#held = { token: access_token, until: this.#clock.now() + lifeMs - Math.min(MINUTE, lifeMs / 2) };
    return access_token;
  }
}
