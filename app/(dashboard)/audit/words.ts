/** Each kind of subject, and what can be done to it. An action that is missing here is shown by its name. */
export const KINDS: Record<string, [label: string, deeds: Record<string, string>]> = {
  message: [
    "Messages",
    {
      create: "Sent a test message",
      retry: "Retried a message",
      rerender: "Re-rendered a message",
      close: "Closed a message",
      reopen: "Reopened a message",
      mark_sent: "Marked a message as sent",
      suppress: "Suppressed a message's recipient",
      export: "Exported messages",
    },
  ],
  mail: [
    "Reading mail",
    {
      preview: "Saw a mail or its outline",
      download: "Downloaded a mail's file",
      empty_sandbox: "Emptied the sandbox inbox",
      list_sandbox: "Opened the sandbox inbox",
      read_sandbox: "Read a mail in the sandbox",
    },
  ],
  bulk: [
    "Bulk actions",
    {
      retry: "Retried in bulk",
      rerender: "Re-rendered in bulk",
      close: "Closed in bulk",
      reopen: "Reopened in bulk",
      mark_sent: "Marked as sent in bulk",
      suppress: "Suppressed in bulk",
      cancel: "Stopped a bulk action",
    },
  ],
  verification: [
    "Verifications",
    {
      create: "Started a verification",
      resend: "Sent a new link or code",
      confirm: "Confirmed an address",
      complete: "Reported an address as confirmed",
      reject: "Rejected a verification",
      take: "Took a case",
      release: "Gave a case back",
    },
  ],
  suppression: [
    "Suppressions",
    {
      add: "Suppressed an address",
      lift: "Lifted a suppression",
      bulk_lift: "Lifted in bulk",
      lift_cause: "Lifted one cause of several",
      import: "Imported suppressions",
      undo_import: "Undid an import",
      export: "Exported suppressions",
      reveal: "Revealed a suppressed address",
      unsubscribe: "Unsubscribed",
      resubscribe: "Subscribed again",
    },
  ],
  person: ["People", { reveal: "Revealed an address", note: "Left a note", erase: "Erased a person" }],
  provider: ["Providers", { pause: "Paused a provider", resume: "Resumed a provider", probe: "Probed a provider" }],
  stream: ["Streams", { pause: "Paused a stream", resume: "Resumed a stream" }],
  template: ["Templates", { pause: "Paused a template", resume: "Resumed a template" }],
  alert: [
    "Alerts",
    {
      acknowledge: "Acknowledged an alert",
      silence: "Silenced a rule",
      end_silence: "Ended a silence",
      test_channel: "Tested a channel",
    },
  ],
  webhook: [
    "Webhooks",
    {
      replay: "Sent a webhook again",
      replay_all: "Sent a backlog again",
      move: "Moved a backlog",
      drop: "Dropped a backlog",
    },
  ],
  user: [
    "Users and sign-ins",
    {
      sign_in: "Signed in",
      sign_in_failed: "Failed to sign in",
      lock_out: "Locked a user out, by wrong passwords",
      add: "Added a user",
      set_role: "Changed a role",
      set_password: "Set a password",
      issue_link: "Made a setup link",
      remove: "Removed a user",
    },
  ],
  key: ["API keys", { create: "Created a key", revoke: "Revoked a key" }],
  audit: ["The audit log", { export: "Exported the audit log" }],
  settings: ["Settings", { reload: "Reloaded the settings" }],
  ledger: ["The ledger", { restore: "Restored a backup", rotate_secret: "Rotated the secret" }],
};

export function deedOf(action: string): string {
  const [kind = "", verb = ""] = action.split(".");
  return KINDS[kind]?.[1][verb] ?? action;
}
