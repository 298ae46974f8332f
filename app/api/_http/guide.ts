import { PROBLEM_STATUS, type ProblemCode } from "@/lib/base/errors";
import { templateLibrary } from "@/lib/intake/templates/library";
import { readSample } from "@/lib/intake/templates/sample";
import type { Settings } from "@/lib/settings/settings";
import { CODE_MEANINGS } from "./codes";

/** Sections of the reference that no route holds. Text marks code with backticks. */
export interface Section {
  title: string;
  text: string;
  /** Names, and what each means. */
  terms?: [name: string, meaning: string][];
}

const coded = (names: Iterable<string>): string => [...names].map((name) => `\`${name}\``).join(", ");

function templatesOf(settings: Settings): Section["terms"] {
  return [...templateLibrary(settings).templates.values()].map((template) => {
    const sample = readSample(template);
    const variables = typeof sample === "string" ? [] : Object.keys(sample);
    return [
      template.name,
      `In ${coded(template.variants.keys())}.${variables.length > 0 ? ` Its sample has ${coded(variables)}.` : ""}`,
    ];
  });
}

/** With this installation's address, streams and templates. */
export function guideTo(settings: Settings): Section[] {
  return [
    {
      title: "Before you start",
      text: `The base URL is \`${settings.environment.url}/api/v1\`. Send an API key as \`Authorization: Bearer <key>\`. An admin makes one under API keys, and the scope \`send\` is all that an app needs. The examples read it from \`$SENDLEDGER_API_KEY\`, and a record's id from \`$ID\`.

Bodies are JSON, and times are RFC 3339. A list is \`{items, nextCursor}\`, and takes \`limit\` and \`cursor\`. Sets of states, reasons and codes may grow, so give your code a default branch.`,
    },
    {
      title: "Send a message",
      text: "Call `POST /messages` with an `Idempotency-Key`. Once it answers 202 the message is Sendledger's to send and retry. `GET /messages/{id}` or a `message.*` webhook says what became of it.",
    },
    {
      title: "Verify a sign-up",
      text: "Call `POST /verifications` with the account's id and address. The person gets a link, and confirms it on Sendledger's page. Treat the address as proved once `GET /verifications/{id}` has the status `verified`, or the `verification.verified` webhook comes.",
    },
    {
      title: "Streams",
      text: "A message's `stream` chooses its providers, priority and retry policy. This installation has these:",
      terms: Object.entries(settings.streams).map(([name, { priority, unsubscribe, retry }]) => [
        name,
        `Priority ${priority}, up to ${retry.attempts} attempts.${unsubscribe ? " Its mail has an unsubscribe link." : ""}`,
      ]),
    },
    {
      title: "Templates",
      text: "Name one as `template`, and give its variables in `data`. This installation has these:",
      terms: templatesOf(settings),
    },
    {
      title: "Errors",
      text: "A refusal is a problem document (RFC 9457) with a stable `code`, a `detail` for people, and the `field` at fault. A request refused with a 4xx stores nothing.",
      terms: Object.entries(CODE_MEANINGS).map(([code, meaning]) => [
        `${PROBLEM_STATUS[code as ProblemCode]} ${code}`,
        meaning,
      ]),
    },
  ];
}

export const asMarkdown = (sections: readonly Section[]): string =>
  sections
    .map(({ title, text, terms = [] }) =>
      `## ${title}\n\n${text}\n\n${terms.map(([name, meaning]) => `- \`${name}\`: ${meaning}\n`).join("")}`.trim(),
    )
    .join("\n\n");
