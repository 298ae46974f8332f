/** Envoy's reasons for a request that it never passed on. Its other reasons come after the request was written. */
const NEVER_PASSED_ON =
  /reset reason: (?:(?:local |remote )?connection failure|connection timeout|overflow|\w+ refused stream reset)/i;
/** Timeouts of connecting, in the words of Fastly, nginx and Go. */
const NEVER_CONNECTED = /connect(?:ion|ing)? (?:has )?time(?:d )?out|dial tcp[^\n]{0,80}?timeout/gi;

const CUT_OFF = new RegExp(
  [
    String.raw`reset (?:reason|before headers|by peer)|\bECONNRESET\b|broken pipe|unexpected eof|socket hang ?up`,
    "(?:connection|stream) (?:was |has been )?(?:reset|terminat|closed|aborted)|closed (?:the )?connection",
    String.raw`\btime(?:d[ -]| |-)?out\b|backend read error`,
  ].join("|"),
  "i",
);

/** A page's scripts, styles and tags may hold any word. */
const MARKUP = /<(script|style)\b.*?(?:<\/\1>|$)|<[^<>]*>/gis;

/** Whether an error's text says that a connection was open, and so may have carried the request, when it failed. */
export function saysCutOff(text: string): boolean {
  const words = text.replace(MARKUP, " ");
  return !NEVER_PASSED_ON.test(words) && CUT_OFF.test(words.replace(NEVER_CONNECTED, ""));
}
