import { httpUrl } from "./fields";

export interface TraceExport {
  url: string;
  protocol: "http/protobuf" | "http/json";
}

/**
 * The standard variables that decide whether traces go out, where and how. The SDK reads the rest by itself.
 * A platform may set these for every program that it runs, so one that cannot be used is a warning and stops nothing.
 */
export function readTraceExport(set: Record<string, string | undefined>): {
  traces?: TraceExport;
  tracesWarning?: string;
} {
  const nameOf = (suffix: string): string =>
    `OTEL_EXPORTER_OTLP_${set[`OTEL_EXPORTER_OTLP_TRACES_${suffix}`] ? "TRACES_" : ""}${suffix}`;
  const endpoint = set[nameOf("ENDPOINT")]?.trim();
  const protocol = set[nameOf("PROTOCOL")]?.trim() ?? "http/protobuf";
  const exporters = (set.OTEL_TRACES_EXPORTER ?? "otlp").split(",").map((name) => name.trim().toLowerCase());
  if (!endpoint || set.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true" || !exporters.includes("otlp")) return {};

  if (!httpUrl.safeParse(endpoint).success)
    return { tracesWarning: `${nameOf("ENDPOINT")} is not a full http:// or https:// address, so traces are off.` };
  if (protocol !== "http/protobuf" && protocol !== "http/json")
    return {
      tracesWarning: `${nameOf("PROTOCOL")} is ${protocol}, so traces are off. Use http/protobuf or http/json, which a collector takes on port 4318.`,
    };
  const url = set.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ? endpoint : `${endpoint.replace(/\/+$/, "")}/v1/traces`;
  return { traces: { url, protocol } };
}
