import { DiagLogLevel, diag, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { setGlobalErrorHandler } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import type { Log } from "@/lib/base/log";
import { redact } from "@/lib/base/redact";
import type { Tracer } from "@/lib/base/tracing";
import type { TraceExport } from "@/lib/settings/traces";

const KINDS = { server: SpanKind.SERVER, client: SpanKind.CLIENT };

function contextOf(traceparent: string | null | undefined): typeof ROOT_CONTEXT {
  if (!traceparent) return ROOT_CONTEXT;
  const [, traceId = "", spanId = "", flags = ""] = traceparent.split("-");
  return trace.setSpanContext(ROOT_CONTEXT, {
    traceId,
    spanId,
    traceFlags: Number.parseInt(flags, 16),
    isRemote: true,
  });
}

/** Never registered as the global provider: Next would then add spans of its own, whose URLs hold tokens and addresses. */
export function openTracer({ url, protocol }: TraceExport, log: Log): Tracer {
  const warn = (problem: unknown): void => log.warn({ problem: redact(String(problem)) }, "traces");
  // The SDK's only ways to tell of a failed export, and of spans that it dropped or a variable that it cannot read.
  setGlobalErrorHandler(warn);
  diag.setLogger(
    { error: warn, warn, info: warn, debug: warn, verbose: warn },
    { logLevel: DiagLogLevel.WARN, suppressOverrideMessage: true },
  );
  const exporter = protocol === "http/json" ? new JsonExporter({ url }) : new ProtobufExporter({ url });
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": "sendledger" }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(exporter)],
  });
  const tracer = provider.getTracer("sendledger");
  return {
    start(name, kind, parent, startedAt) {
      const span = tracer.startSpan(name, { kind: KINDS[kind], startTime: new Date(startedAt) }, contextOf(parent));
      const { traceId, spanId, traceFlags } = span.spanContext();
      return {
        traceparent: `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`,
        end(endedAt, attributes, failed) {
          span.setAttributes(attributes);
          if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
          span.end(new Date(endedAt));
        },
      };
    },
    flush: () => provider.forceFlush().catch(warn),
    close: () => provider.shutdown().catch(warn),
  };
}
