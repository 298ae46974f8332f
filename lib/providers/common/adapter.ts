import type { Provider } from "../provider";

/** A provider's own part. The registry adds its name, its abilities and the refusals that follow from them. */
export type Adapter = Omit<Provider, "name" | "type" | "abilities" | "refuses"> & Partial<Pick<Provider, "refuses">>;
