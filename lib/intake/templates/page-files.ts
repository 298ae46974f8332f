import path from "node:path";
import { parse } from "yaml";
import { rootCause } from "@/lib/base/errors";
import { didYouMean } from "@/lib/base/nearest";
import { NOT_UTF8 } from "@/lib/base/read-text";
import type { PageFile } from "./library";

/** By key, such as `confirm.title`. */
export type Texts = Map<string, string>;

export const PLACEHOLDER = /\{+\s*([^{}]*?)\s*\}+/g;

const placeholdersIn = (text: string): string[] => [...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);

const groupOf = (key: string): string => key.split(".")[0] ?? "";

/** Every key with its value. One that was left empty says nothing. */
function leavesOf(value: unknown, key: string): [string, unknown][] {
  if (value === null || value === "") return [];
  if (!(value instanceof Map) || key.includes(".")) return [[key, value]];
  return [...value].flatMap(([name, inner]) => leavesOf(inner, key ? `${key}.${name}` : name));
}

function faultOf(key: string, text: unknown, builtIn: Texts | undefined): string | undefined {
  const isLabel = groupOf(key) === "labels";
  if (!key) return "must hold keys and their texts, as pages.en.yaml does.";
  if (builtIn && !builtIn.has(key) && !isLabel) return `has no use for ${key}. ${didYouMean(key, [...builtIn.keys()])}`;
  if (typeof text !== "string") return `needs a text in quotes for ${key}.`;
  if (!builtIn || isLabel) return undefined;
  const known = [...builtIn].flatMap(([other, words]) =>
    groupOf(other) === groupOf(key) ? placeholdersIn(words) : [],
  );
  const unknown = placeholdersIn(text).find((name) => !known.includes(name));
  return unknown === undefined ? undefined : `has {${unknown}} in ${key}, which that page does not know.`;
}

/** What is sound in a file, and what is not. `builtIn` says which keys and placeholders there are. */
export function readPageFile({ file, locale, source }: PageFile, builtIn?: Texts): { texts: Texts; faults: string[] } {
  const texts: Texts = new Map();
  const refused = (fault: string) => ({ texts, faults: [fault] });
  if (typeof source !== "string") return refused(`${path.dirname(file)}${path.sep}${source.fault}.`);
  if (source.includes(NOT_UTF8)) return refused(`${file} is not UTF-8. Save it as UTF-8.`);
  if (!/^[a-z]{2,3}(-[a-z\d]{2,8})*$/i.test(locale))
    return refused(`${file} must be named for a language tag, as pages.fr.yaml and pages.pt-BR.yaml are.`);
  let written: unknown;
  try {
    // Failsafe, so that "No" and "404" are texts.
    written = parse(source, { schema: "failsafe", mapAsMap: true, logLevel: "error" });
  } catch (error) {
    const why = rootCause(error).message.split("\n")[0]?.replace(/:$/, "");
    return refused(`${file} is not YAML: ${why}. Indent with spaces, and put each text in quotes.`);
  }
  const faults: string[] = [];
  for (const [key, text] of leavesOf(written, "")) {
    const fault = faultOf(key, text, builtIn);
    if (fault) faults.push(`${file} ${fault}`.trim());
    else texts.set(key, String(text).trim());
  }
  return { texts, faults };
}
