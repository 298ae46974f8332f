import { createHmac } from "node:crypto";
import { type Sendledger, SendledgerError, type TemplateContent } from "sendledger-sdk";
import { Webhook } from "standardwebhooks";

interface Payload {
  user: { id: string; email: string; new_email?: string };
  email_data: {
    email_action_type: string;
    token: string;
    token_hash: string;
    token_hash_new: string;
    redirect_to: string;
    old_email?: string;
  };
}

interface Project {
  /** Such as https://abc.supabase.co. */
  url: string;
  /** As Supabase shows it: `v1,whsec_…`. */
  hookSecret: string;
}

/** Your project's "Email OTP expiration". */
const LIFETIME_MS = 3_600_000;

function mailsFor({ user, email_data: asked }: Payload, projectUrl: string): (TemplateContent & { to: string })[] {
  const { email_action_type: type, redirect_to } = asked;
  const linkExpiresAt = new Date(Date.now() + LIFETIME_MS).toISOString();
  const withLink = (template: string, to = user.email, token = asked.token_hash) => {
    const link = `${projectUrl}/auth/v1/verify?${new URLSearchParams({ token, type, redirect_to })}`;
    return { to, template, data: { link, linkExpiresAt } };
  };
  switch (type) {
    case "signup":
    case "invite":
      return [withLink("verification")];
    case "recovery":
      return [withLink("password-reset")];
    case "magiclink":
      return [withLink("magic-link")];
    case "email":
    case "reauthentication":
      return [{ to: user.email, template: "sign-in-code", data: { code: asked.token } }];
    case "email_change":
      // Despite its name, `token_hash_new` is for the current address. It comes only with Secure Email Change.
      return [
        withLink("verification", user.new_email ?? ""),
        ...(asked.token_hash_new ? [withLink("verification", user.email, asked.token_hash_new)] : []),
      ];
    case "email_changed_notification": {
      // `user.email` is already the new address, which after a takeover is the thief's.
      const oldEmail = asked.old_email ?? "";
      return [{ to: oldEmail, template: type, data: { oldEmail, newEmail: user.email } }];
    }
    default:
      // A notice that you switched on, such as password_changed_notification. Add a template of that name.
      return [{ to: user.email, template: type }];
  }
}

const failure = (status: number, message: string): Response =>
  Response.json({ error: { http_code: status, message } }, { status, headers: { "retry-after": "2" } });

/** A cap would tell a stranger that the account exists. A conflict is a repeat, whose link's expiry has moved on. */
const AS_IF_SENT = ["mailbox_cap", "idempotency_conflict"];

export function sendEmailHook({ messages }: Sendledger, project: Project): (request: Request) => Promise<Response> {
  const webhook = new Webhook(project.hookSecret.replace(/^v1,/, ""));
  return async (request) => {
    const body = await request.text();
    let payload: Payload;
    try {
      payload = webhook.verify(body, Object.fromEntries(request.headers)) as Payload;
    } catch {
      return failure(401, "The signature is missing, wrong or too old.");
    }
    // The same for a repeat of this call, and no clue to the token.
    const key = createHmac("sha256", project.hookSecret).update(body).digest("hex");
    for (const [index, mail] of mailsFor(payload, project.url).entries()) {
      const idempotencyKey = `supabase:${key}:${index}`;
      try {
        await messages.send({ ...mail, idempotencyKey, stream: "sign-in", accountId: payload.user.id });
      } catch (error) {
        if (!(error instanceof SendledgerError)) throw error;
        if (AS_IF_SENT.includes(error.code)) continue;
        console.error("Sendledger did not take a mail from Supabase.", error);
        // Supabase tries again after a 503.
        return failure(error.status && error.status < 500 ? 500 : 503, "The mail could not be sent.");
      }
    }
    return Response.json({});
  };
}
