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

interface Closable {
  close(): Promise<void>;
}

/** Providers by their settings. One that a reload leaves as it was keeps its connections, and the sandbox its inbox. */
export class ProviderPool {
  readonly #tools: ProviderTools;
  readonly #open = new Map<string, { held: Closable; users: number }>();

  constructor(tools: ProviderTools) {
    this.#tools = tools;
  }

  /** Closing these closes only what no other settings use. */
  async take(settings: Settings): Promise<OpenProviders> {
    const keys: string[] = [];
    const share = async <Held extends Closable>(key: string, open: () => Held | Promise<Held>): Promise<Held> => {
      const entry = this.#open.get(key) ?? { held: await open(), users: 0 };
      this.#open.set(key, entry);
      entry.users++;
      keys.push(key);
      return entry.held as Held;
    };
    // In reverse, since the sandbox must outlast its providers.
    const close = async (): Promise<void> => {
      for (const key of keys.splice(0).reverse()) await this.#release(key);
    };
    try {
      const entries = Object.entries(settings.providers);
      const needsSandbox = entries.some(([, provider]) => provider.type === "sandbox" && !provider.baseUrl);
      const { clock } = this.#tools;
      const sandbox = needsSandbox ? await share("sandbox", () => startFake({ type: "sandbox", clock })) : undefined;
      const providers = new Map<string, Provider>();
      for (const [name, provider] of entries) {
        const located =
          provider.type === "sandbox" ? { ...provider, baseUrl: provider.baseUrl ?? sandbox?.url } : provider;
        providers.set(
          name,
          await share(JSON.stringify([name, located]), () => createProvider(name, located, this.#tools)),
        );
      }
      return { providers, sandbox, close };
    } catch (error) {
      await close();
      throw error;
    }
  }

  async #release(key: string): Promise<void> {
    const entry = this.#open.get(key);
    if (!entry || --entry.users > 0) return;
    this.#open.delete(key);
    await entry.held.close();
  }
}
