const MESSAGE = /"(?:message|detail)"\s*:\s*"((?:[^"\\]|\\.)+)"/i;

/** The sentence in a provider's reply, or all of it. A stored reply may be cut short, so it is not parsed. */
export const gistOf = (body: string | null): string =>
  MESSAGE.exec(body ?? "")?.[1]?.replaceAll('\\"', '"') ?? body ?? "";
