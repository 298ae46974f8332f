import { html, raw } from "hono/html";

type Html = ReturnType<typeof html>;

/** Posts a form as JSON to the better-auth route that its button names, and then goes where the button says. */
const SCRIPT = `document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { route, next, extra = "{}" } = event.submitter.dataset;
  const fields = Object.fromEntries(new FormData(event.target));
  const reply = await fetch("/api/auth" + route, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...fields, ...JSON.parse(extra) }),
  }).catch(() => null);
  if (fields.email) sessionStorage.email = fields.email;
  if (reply?.ok) return location.assign(next);
  const refusal = await reply?.json().catch(() => null);
  document.querySelector("[role=alert]").textContent = refusal?.message ?? "That did not work. Please try again.";
});
for (const input of document.querySelectorAll("[name=email]")) input.value = sessionStorage.email ?? "";`;

const page = (title: string, body: Html): Html => html`<!doctype html>
  <html lang="en">
    <meta name="viewport" content="width=device-width" />
    <link rel="icon" href="data:," />
    <title>${title}</title>
    <main style="font-family: system-ui; max-width: 20rem; margin: 4rem auto">
      <h1>${title}</h1>
      <form style="display: grid; gap: 0.75rem">${body}</form>
      <p role="alert"></p>
    </main>
    <script>${raw(SCRIPT)}</script>
  </html>`;

const field = (label: string, name: string, type: string): Html =>
  html`<label style="display: grid">${label} <input name="${name}" type="${type}" /></label>`;

const button = (label: string, route: string, next: string, extra = {}): Html =>
  html`<button data-route="${route}" data-next="${next}" data-extra="${JSON.stringify(extra)}">${label}</button>`;

const email = field("Email", "email", "email");

export const signInPage = page(
  "Sign in",
  html`${email} ${field("Password", "password", "password")}
    ${button("Sign in", "/sign-in/email", "/")}
    ${button("Create account", "/sign-up/email", "/sent", { name: "", callbackURL: "/confirmed" })}
    ${button("Reset my password", "/request-password-reset", "/sent", { redirectTo: "/reset" })}
    ${button("Mail me a link", "/sign-in/magic-link", "/sent")}
    ${button("Mail me a code", "/email-otp/send-verification-otp", "/code", { type: "sign-in" })}`,
);

export const sentPage = page("Check your inbox", html`<p>If that address can be used, a link is on its way.</p>`);

export const confirmedPage = page("Your address is confirmed", html`<a href="/">Sign in</a>`);

export const deadLinkPage = page(
  "This link no longer works",
  html`<p>It has been used, or it has expired.</p> <a href="/">Ask for a new one</a>`,
);

export const codePage = page(
  "Enter your code",
  html`${email} ${field("Code", "otp", "text")} ${button("Sign in", "/sign-in/email-otp", "/")}`,
);

export const resetPage = (token: string | undefined): Html =>
  page(
    "Choose a new password",
    html`${field("New password", "newPassword", "password")} ${button("Save", "/reset-password", "/", { token })}`,
  );

export const accountPage = (address: string): Html =>
  page("Welcome", html`<p>You are signed in as ${address}.</p> ${button("Sign out", "/sign-out", "/")}`);
