import type { ProviderSettings } from "@/lib/base/settings/providers";
import type { Adapter } from "./common/adapter";
import { refusalOf } from "./common/refusal";
import { INFRAI_ABILITIES, infraiAdapter, sandboxAdapter } from "./infrai/adapter";
import type { Abilities, Provider, ProviderTools } from "./provider";

function declaredAbilities(settings: ProviderSettings): Abilities {
  switch (settings.type) {
    case "infrai":
    case "sandbox":
      return INFRAI_ABILITIES;
  }
}

function adapterFor(settings: ProviderSettings, tools: ProviderTools): Adapter {
  switch (settings.type) {
    case "infrai":
      return infraiAdapter(settings, tools);
    case "sandbox":
      return sandboxAdapter(settings, tools);
  }
}

/** What a provider can do as it is set up. Nothing is loaded or connected to answer this. */
export function abilitiesOf(settings: ProviderSettings): Abilities {
  const declared = declaredAbilities(settings);
  return settings.deduplicates === false ? { ...declared, deduplicationWindowMs: null } : declared;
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
