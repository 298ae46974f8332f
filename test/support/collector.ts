import { receiverForTest } from "./receiver";

const valuesOf = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** A local OTLP receiver, and the variables that point a process at it. It reads spans that come as JSON. */
export async function collectorForTest() {
  const receiver = await receiverForTest();
  return {
    receiver,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" },
    everything: () => receiver.requests.map(({ body }) => body).join("\n"),
    spans: () =>
      receiver
        .bodies()
        .flatMap(({ resourceSpans }) => resourceSpans)
        .flatMap(({ resource, scopeSpans }) =>
          scopeSpans
            .flatMap(({ spans }) => spans)
            .map((span) => ({
              ...span,
              ...valuesOf(span.attributes),
              service: valuesOf(resource.attributes)["service.name"],
              failed: span.status.code === 2,
            })),
        ),
  };
}

export const APP_SPAN = "00f067aa0ba902b7";
export const traceId = (number) => `${number}`.padStart(32, "a");
export const inTrace = (number, flags = "01") => ({ traceparent: `00-${traceId(number)}-${APP_SPAN}-${flags}` });
