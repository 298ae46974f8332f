import type { ProviderSettings } from "@/lib/settings/providers";
import type { Adapter } from "./common/adapter";
import { refusalOf } from "./common/refusal";
import { INFRAI_ABILITIES, infraiAdapter, SANDBOX_ABILITIES, sandboxAdapter } from "./infrai/adapter";
import { mailgunAbilities, mailgunAdapter } from "./mailgun/adapter";
import { postmarkAbilities, postmarkAdapter } from "./postmark/adapter";
import type { Abilities, Provider, ProviderTools } from "./provider";
import { resendAbilities, resendAdapter } from "./resend/adapter";
import { sendgridAbilities, sendgridAdapter } from "./sendgrid/adapter";
import { sesAbilities, sesAdapter } from "./ses/adapter";
import { smtpAbilities, smtpAdapter } from "./smtp/adapter";

function declaredAbilities(settings: ProviderSettings): Abilities {
  switch (settings.type) {
    case "infrai":
      return INFRAI_ABILITIES;
    case "sandbox":
      return SANDBOX_ABILITIES;
    case "ses":
      return sesAbilities(settings);
    case "sendgrid":
      return sendgridAbilities(settings);
    case "mailgun":
      return mailgunAbilities(settings);
    case "postmark":
      return postmarkAbilities(settings);
    case "resend":
      return resendAbilities(settings);
    case "smtp":
      return smtpAbilities(settings);
  }
}

function adapterFor(settings: ProviderSettings, tools: ProviderTools): Adapter {
  switch (settings.type) {
    case "infrai":
      return infraiAdapter(settings, tools);
    case "ses":
      return sesAdapter(settings, tools);
    case "sendgrid":
      return sendgridAdapter(settings, tools);
    case "mailgun":
      return mailgunAdapter(settings, tools);
    case "postmark":
      return postmarkAdapter(settings, tools);
    case "resend":
      return resendAdapter(settings, tools);
    case "smtp":
      return smtpAdapter(settings, tools);
    case "sandbox":
      return sandboxAdapter(settings, tools);
  }
}

/** What a provider can do as it is set up. Nothing is loaded or connected to answer this. */
export function abilitiesOf(settings: ProviderSettings): Abilities {
  const declared = { ...declaredAbilities(settings), batchSize: settings.batch };
  // One lost reply would put a whole batch in front of a person.
  return settings.deduplicates === false ? { ...declared, deduplicationWindowMs: null, batchSize: 1 } : declared;
}

export function createProvider(name: string, settings: ProviderSettings, tools: ProviderTools): Provider {
  const abilities = abilitiesOf(settings);
  const adapter = adapterFor(settings, tools);
  return {
    ...adapter,
    name,
    type: settings.type,
    abilities,
    refuses: (mail) => refusalOf(name, abilities, mail) ?? adapter.refuses?.(mail) ?? null,
  };
}
