import type * as Ses from "@aws-sdk/client-sesv2";
import type * as Sqs from "@aws-sdk/client-sqs";
import { type Clock, SECOND } from "@/lib/base/clock";
import type { SettingsOf } from "@/lib/settings/providers";
import { secretsAmong } from "../common/adapter";
import { READ_LIMITS, readErrorOf } from "../http/api";
import { replyWithoutAnswer, SEND_REPLY_BYTES, toReply } from "../http/reply";
import type { Mail, RateLimiter, Reply, SendRequest } from "../provider";
import { type Attempted, AwsTransport } from "./aws";
import { readSesReply } from "./reply";

/** Runs a command. It is handed the SDK's module, which is loaded on first use to keep other workers small. */
type Command<Module, Client, Output> = (
  sdk: Module,
  client: Client,
  options: { abortSignal: AbortSignal },
) => Promise<Output>;
type SesCommand<Output> = Command<typeof Ses, Ses.SESv2Client, Output>;

/** The AWS clients of one provider. */
export class AwsSession {
  readonly transport = new AwsTransport();
  readonly secrets: readonly string[];
  readonly #settings: SettingsOf<"ses">;
  readonly #clock: Clock;
  #ses?: Ses.SESv2Client;
  #sqs?: Sqs.SQSClient;
  #nextReadAt = 0;

  constructor(settings: SettingsOf<"ses">, clock: Clock) {
    this.secrets = secretsAmong(settings.accessKeyId, settings.secretAccessKey, settings.sessionToken);
    // The warning is about later releases of the SDK, and ours is pinned.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
    this.#settings = settings;
    this.#clock = clock;
  }

  async send({ mail, timeoutMs }: SendRequest, command: SesCommand<unknown>): Promise<Reply> {
    return this.#replyOf(
      await this.transport.attempt({ timeoutMs, maxBytes: SEND_REPLY_BYTES }, this.#onSes(command)),
      mail,
    );
  }

  /** Null if SES has no such thing. SES allows one request a second that is not a send; SQS has no such limit. */
  async read<Output>(limiter: RateLimiter, command: SesCommand<Output>): Promise<Output | null> {
    await limiter();
    const now = this.#clock.now();
    const at = Math.max(now, this.#nextReadAt);
    this.#nextReadAt = at + SECOND;
    await this.#clock.sleep(at - now);
    const attempted = await this.transport.attempt(READ_LIMITS, this.#onSes(command));
    const { exchange } = attempted;
    const isAbsent = exchange.status === 404 && exchange.headers["x-amzn-errortype"]?.startsWith("NotFound");
    return isAbsent ? null : this.#outputOf(attempted);
  }

  async queue<Output>(
    queueUrl: string,
    limiter: RateLimiter,
    command: Command<typeof Sqs, Sqs.SQSClient, Output>,
  ): Promise<Output> {
    await limiter();
    const sdk = await import("@aws-sdk/client-sqs");
    this.#sqs ??= new sdk.SQSClient(this.#config(new URL(queueUrl).origin));
    const client = this.#sqs;
    return this.#outputOf(
      await this.transport.attempt(READ_LIMITS, (abortSignal) => command(sdk, client, { abortSignal })),
    );
  }

  #onSes<Output>(command: SesCommand<Output>): (abortSignal: AbortSignal) => Promise<Output> {
    return async (abortSignal) => {
      const sdk = await import("@aws-sdk/client-sesv2");
      this.#ses ??= new sdk.SESv2Client(this.#config(this.#settings.baseUrl));
      return command(sdk, this.#ses, { abortSignal });
    };
  }

  #config(endpoint: string | undefined): Pick<Ses.SESv2ClientConfig, "region" | "credentials" | "requestHandler"> & {
    endpoint?: string;
    maxAttempts: number;
  } {
    const { region, accessKeyId, secretAccessKey, sessionToken } = this.#settings;
    const credentials = accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
    // By default the SDK tries three times, even after the whole request was sent.
    return { region, endpoint, credentials, maxAttempts: 1, requestHandler: this.transport.handler };
  }

  #replyOf({ exchange, lacksCredentials }: Attempted<unknown>, mail?: Mail): Reply {
    if (lacksCredentials && exchange.status === null) return replyWithoutAnswer("auth", exchange.cause);
    return toReply(exchange, this.#clock.now(), (response) => readSesReply(response, mail));
  }

  #outputOf<Output>(attempted: Attempted<Output>): Output {
    if (attempted.output === undefined) throw readErrorOf(this.#replyOf(attempted), this.secrets);
    return attempted.output;
  }
}
