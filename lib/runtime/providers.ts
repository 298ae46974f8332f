import { SettingsError } from "@/lib/base/errors";
import { failoverOrder } from "@/lib/policy/routing";
import { type Fake, startFake } from "@/lib/providers/fake/server";
import type { Provider, ProviderTools } from "@/lib/providers/provider";
import { abilitiesOf, createProvider } from "@/lib/providers/registry";
import type { Settings } from "@/lib/settings/settings";

export interface OpenProviders {
  providers: Map<string, Provider>;
  sandbox: Fake | undefined;
  close(): Promise<void>;
}

/** A setting that needs an ability which one of its providers lacks must stop the start, not fail mail later. */
export function checkAbilities(settings: Settings): void {
  const faults = Object.entries(settings.streams).flatMap(([name, stream]) =>
    failoverOrder(stream, true).flatMap((provider) => {
      const written = settings.providers[provider];
      const abilities = written && abilitiesOf(written);
      const lacks = (key: string, what: string): string =>
        `${settings.source}: streams.${name}.${key} needs ${what}, which provider "${provider}" cannot carry. Remove the key, or use another provider.`;
      return [
        ...(stream.unsubscribe && !abilities?.customHeaders ? [lacks("unsubscribe", "custom headers")] : []),
        ...(stream.replyTo && !abilities?.replyTo ? [lacks("replyTo", "a reply-to address")] : []),
      ];
    }),
  );
  if (faults.length > 0) throw new SettingsError(faults.join("\n"));
}

export async function openProviders(settings: Settings, tools: ProviderTools): Promise<OpenProviders> {
  const entries = Object.entries(settings.providers);
  const needsSandbox = entries.some(([, provider]) => provider.type === "sandbox" && !provider.baseUrl);
  const sandbox = needsSandbox ? await startFake({ type: "sandbox", clock: tools.clock }) : undefined;
  const providers = new Map(
    entries.map(([name, provider]) => {
      const located =
        provider.type === "sandbox" ? { ...provider, baseUrl: provider.baseUrl ?? sandbox?.url } : provider;
      return [name, createProvider(name, located, tools)];
    }),
  );
  const close = async (): Promise<void> => {
    await Promise.all([...providers.values()].map((provider) => provider.close()));
    await sandbox?.close();
  };
  return { providers, sandbox, close };
}
