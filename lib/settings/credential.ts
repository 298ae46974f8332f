import type { ProviderSettings } from "./providers";

const OF_THE_ACCOUNT =
  /^(type|apiKey|baseUrl|region|accessKeyId|secretAccessKey|sessionToken|domain|url|host|port|user|password|oauth2)$/;

/** Where a provider is reached, and as whom. If any of it changes, the account may be another. It is a secret. */
export const credentialOf = (provider: ProviderSettings): string =>
  JSON.stringify(
    Object.entries(provider)
      .filter(([key, value]) => OF_THE_ACCOUNT.test(key) && value !== undefined)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
