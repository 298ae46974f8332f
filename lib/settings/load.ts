import { existsSync } from "node:fs";
import path from "node:path";
import { isScalar, parseDocument, visit } from "yaml";
import { rootCause, SettingsError } from "@/lib/base/errors";
import { NOT_UTF8, readText } from "@/lib/base/read-text";
import { variablesReader } from "./dotenv";
import { readEnvironment, type Variables } from "./environment";
import { resolveSettings, type Settings } from "./settings";

const DEFAULT_FILE = "sendledger.yaml";

function readSecret(file: string, written: string, secretFile: string): string {
  const fault = (why: string): SettingsError => new SettingsError(`${file} reads ${written}, which ${why}.`);
  let text: string;
  try {
    text = readText(path.resolve(path.dirname(file), secretFile)).replace(/\r?\n$/, "");
  } catch (error) {
    throw fault(`cannot be read (${rootCause(error).code}). Check the path, and that this user may read it`);
  }
  if (text === "") throw fault("is empty");
  if (text.includes(NOT_UTF8)) throw fault("is not UTF-8. Save it as UTF-8");
  return text;
}

/** Names and secrets are filled in after parsing, so a value can hold any character without changing the file's shape. */
function readFile(file: string, variables: Variables): unknown {
  const text = readText(file);
  const document = parseDocument(text);
  const [error] = document.errors;
  const pasted = error ? text.split("\n").findIndex((line) => /^ *\u00A0|:\u00A0/.test(line)) : -1;
  if (pasted >= 0)
    throw new SettingsError(
      `${file} has a no-break space in line ${pasted + 1}, as text from a web page may. Type a plain one.`,
    );
  if (error?.code === "BAD_SCALAR_START")
    throw new SettingsError(
      `${file} has a value in line ${error.linePos?.[0].line} that starts with ${text[error.pos[0]]}. Put it in quotes.`,
    );
  // Only the first line: the rest quotes the file, which may hold a key.
  if (error) throw new SettingsError(`${file} is not valid YAML: ${error.message.split("\n")[0]?.replace(/:$/, ".")}`);
  visit(document, (_, node) => {
    if (!isScalar(node) || typeof node.value !== "string") return;
    if (node.value.includes(NOT_UTF8))
      throw new SettingsError(`${file} has a value that is not UTF-8. Save it as UTF-8.`);
    node.value = node.value.replace(/\$\{(\w+|file:[^}]+)\}/g, (written, name: string) => {
      if (name.startsWith("file:")) return readSecret(file, written, name.slice("file:".length).trim());
      const value = variables[name];
      if (value) return value;
      throw new SettingsError(`${file} reads ${written}, which is not set. Set it in the environment or in .env.`);
    });
  });
  return document.toJS();
}

export function loadSettings(variables: Variables = process.env): Settings {
  const environment = readEnvironment(variables);
  const file = environment.configFile ?? DEFAULT_FILE;
  if (existsSync(/* turbopackIgnore: true */ file))
    return resolveSettings(readFile(file, variables), environment, file);
  if (!environment.configFile) return resolveSettings({}, environment);
  throw new SettingsError(
    `SENDLEDGER_CONFIG names ${file}, which does not exist. Correct it, or run \`sendledger init\`.`,
  );
}

/** For a process that outlives its files: each call reads `.env`, the settings file and the mounted secrets again. */
export function settingsReader(): () => Settings {
  const readVariables = variablesReader();
  return () => loadSettings(readVariables());
}
