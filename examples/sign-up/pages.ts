import { html } from "hono/html";
import type { SendledgerError, Verification } from "sendledger-sdk";

type Html = ReturnType<typeof html>;

const page = (title: string, body: Html): Html => html`<!doctype html>
  <html lang="en">
    <meta name="viewport" content="width=device-width" />
    <link rel="icon" href="data:," />
    <title>${title}</title>
    <main style="font-family: system-ui; max-width: 28rem; margin: 4rem auto">
      <h1>${title}</h1>
      ${body}
    </main>
  </html>`;

const addressForm = (button: string): Html => html`<form method="post" action="/sign-up">
  <label>Email <input type="email" name="email" required /></label> <button>${button}</button>
</form>`;

const resendForm = html`<form method="post" action="/resend"><button>Send a new link</button></form>`;

export const signUpPage = (): Html => page("Sign up", addressForm("Create account"));

export function accountPage({ status, emailMasked }: Verification): Html {
  switch (status) {
    case "verified":
      return page("Welcome", html`<p>${emailMasked} is verified.</p>`);
    case "pending":
      return page(
        "Check your inbox",
        html`<p>Your account is ready, and a link is on its way to ${emailMasked}.</p>${resendForm}`,
      );
    case "expired":
      return page("Your link has expired", resendForm);
    default:
      return page("We could not reach you", html`<p>Is ${emailMasked} right?</p>${addressForm("Use this address")}`);
  }
}

export function problemPage({ code, retryAfterMs }: SendledgerError): Html {
  const back = html`<a href="/">Go back</a>`;
  if (code === "resend_cooldown" || code === "mailbox_cap") {
    return page(
      "A link is already on its way",
      html`<p>You can ask again in ${Math.ceil((retryAfterMs ?? 0) / 1000)} s.</p>${back}`,
    );
  }
  return page(code === "invalid_address" ? "That is not an email address" : "Please try again in a moment", back);
}
