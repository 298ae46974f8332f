import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { openEmbedded } from "@/db/embedded";
import { SettingsError } from "@/lib/base/errors";
import { parseOrExplain } from "@/lib/base/explain";
import { didYouMean } from "@/lib/base/nearest";
import { openRuntime } from "@/lib/runtime/runtime";
import { loadSettings } from "@/lib/settings/load";
import { REAL_PROVIDER_TYPES, type RealProviderType } from "@/lib/settings/providers";
import type { Settings } from "@/lib/settings/settings";
import { evaluate as runLegs } from "@/lib/trials/evaluation/evaluate";
import { recordingQuery, recordReplies } from "@/lib/trials/evaluation/record";
import { readRecording } from "@/lib/trials/evaluation/recording";
import { hasFailed, reportLegs, reportShadow } from "@/lib/trials/evaluation/report";
import { shadow } from "@/lib/trials/evaluation/shadow";

interface Options {
  provider?: RealProviderType;
  stream?: string;
  recorded?: string;
  json?: boolean;
}

async function runFixture(settings: Settings, { provider, stream: name = "shipment", json }: Options): Promise<void> {
  const stream = Object.hasOwn(settings.streams, name) ? settings.streams[name] : undefined;
  if (!stream) {
    throw new SettingsError(
      `--stream must be one that the settings name. ${didYouMean(name, Object.keys(settings.streams))}`,
    );
  }
  // In memory, and opened once for all providers, because it takes seconds to start.
  const database = await openEmbedded();
  const types = provider ? [provider] : REAL_PROVIDER_TYPES;
  const legs = await runLegs({ types, stream, database }).finally(database.close);
  const brief = legs.map(({ provider, messages, requests, rules }) => ({
    provider,
    messages,
    requests,
    rules: rules.map(({ rule, result }) => ({ rule, result })),
  }));
  console.log(json ? JSON.stringify({ legs: brief }) : reportLegs(legs, name, stream));
  if (hasFailed(legs)) process.exitCode = 1;
}

function runShadow(settings: Settings, file: string, { provider, stream, json }: Options): void {
  if (!existsSync(file) || statSync(file).isDirectory())
    throw new SettingsError(`--recorded names ${file}, which is no file.`);
  const recording = readRecording(readFileSync(file), file);
  const ofType = recording.providers.filter(({ type }) => type === provider).map(({ name }) => name);
  const messages = recording.messages
    .filter((message) => !stream || message.stream === stream)
    .filter(({ replies }) => !provider || replies.some((reply) => ofType.includes(reply.provider)));
  const result = shadow({ ...recording, messages }, settings);
  console.log(json ? JSON.stringify(result) : reportShadow(result, recording.complete));
}

export async function evaluate(options: Options): Promise<void> {
  // The ledger plays no part, so its address need not be right and asks for no provider.
  const settings = loadSettings({ ...process.env, DATABASE_URL: undefined });
  if (options.recorded === undefined) await runFixture(settings, options);
  else runShadow(settings, options.recorded, options);
}

export async function record(file: string, options: Record<string, string>): Promise<void> {
  const query = parseOrExplain(recordingQuery, options, "record");
  const runtime = await openRuntime(loadSettings());
  const recording = await recordReplies(runtime.ctx, query).finally(runtime.close);
  writeFileSync(file, `${JSON.stringify(recording, null, 2)}\n`);
  const cut = recording.complete ? "" : " The limit left older ones out: raise --limit, or shorten --window.";
  console.log(`Wrote ${file}. Messages with a reply that was not an acceptance: ${recording.messages.length}.${cut}`);
}
