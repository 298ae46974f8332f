/** The app of a key that names none, and of all that 0.1.0 stored. */
export const DEFAULT_APP = "default";

/** A name that is one app's own, such as a stream that can be left. The default app's have no prefix. */
export const within = (app: string, name: string): string => (app === DEFAULT_APP ? name : `${app}/${name}`);

/** The two parts of what `within` made of a name that has no slash. */
export function partsOf(scoped: string): { app: string; name: string } {
  const slash = scoped.indexOf("/");
  return { app: slash < 0 ? DEFAULT_APP : scoped.slice(0, slash), name: scoped.slice(slash + 1) };
}
