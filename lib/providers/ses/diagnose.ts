import type { SettingsOf } from "@/lib/settings/providers";
import { atOnce, checking, ok, problem, warning } from "../common/findings";
import type { Finding } from "../provider";
import type { AwsSession } from "./session";

const REPUTATION_FIX = "Read the notice from AWS under Reputation metrics in the SES console, and mend its cause.";

/** By `EnforcementStatus`. */
const STANDINGS: Record<string, Finding> = {
  HEALTHY: ok("reputation", "SES finds the account healthy."),
  PROBATION: warning("reputation", "SES has put the account under review, and may pause it.", REPUTATION_FIX),
  SHUTDOWN: problem("reputation", "SES has stopped the account's sending.", REPUTATION_FIX),
};

async function checkAccount(aws: AwsSession): Promise<Finding[]> {
  const account = await aws.read(atOnce, (sdk, client, options) => client.send(new sdk.GetAccountCommand({}), options));
  const findings = [ok("credentials", "SES accepts the credentials.")];
  const standing = STANDINGS[account?.EnforcementStatus ?? ""];
  if (standing) findings.push(standing);
  if (account?.SendingEnabled === false) {
    findings.push(
      problem("account", "Sending is paused for this account.", "See the account's status in the SES console."),
    );
  }
  if (account?.ProductionAccessEnabled === false) {
    const summary = "The account is in the SES sandbox, and can mail only verified addresses.";
    findings.push(warning("account", summary, "Request production access for this region."));
  }
  return findings;
}

async function checkEvents(
  aws: AwsSession,
  { configurationSet, queueUrl, topicArn }: SettingsOf<"ses">,
): Promise<Finding[]> {
  if (!queueUrl && !topicArn) return [];
  const findings: Finding[] = [];
  if (!configurationSet) {
    const summary = "Without a configuration set, events do not carry our id, so they cannot settle a lost reply.";
    findings.push(warning("events", summary, "Set configurationSet, unless the sender's identity has a default one."));
  }
  if (queueUrl) {
    await aws.queue(queueUrl, atOnce, (sdk, client, options) =>
      client.send(new sdk.GetQueueAttributesCommand({ QueueUrl: queueUrl, AttributeNames: ["QueueArn"] }), options),
    );
    findings.push(ok("events", "The event queue can be reached."));
  }
  return findings;
}

export async function diagnoseSes(aws: AwsSession, settings: SettingsOf<"ses">): Promise<Finding[]> {
  const keyFix = "Check region and the AWS credentials, and allow them ses:GetAccount.";
  const queueFix = "Check queueUrl, and allow sqs:ReceiveMessage, sqs:DeleteMessage and sqs:GetQueueAttributes on it.";
  return [
    ...(await checking("credentials", keyFix, () => checkAccount(aws))),
    ...(await checking("events", queueFix, () => checkEvents(aws, settings))),
    ok("tracking", "Tracking is turned off in each request."),
  ];
}
