import type { Trouble, TroubleKind } from "@/lib/reports/troubles";

const answering = ({ detail }: Trouble): string => (detail ? `answering ${detail}` : "not answering");

const OBSTACLES: Partial<Record<TroubleKind, (trouble: Trouble) => string>> = {
  engine_stalled: () => "no engine is running",
  credentials: (trouble) => `${trouble.subject} refuses our key or account (${answering(trouble)})`,
  outage: (trouble) => `${trouble.subject} is down (${answering(trouble)})`,
  provider_paused: ({ detail, subject }) => `${detail} paused the provider ${subject}`,
  stream_paused: ({ detail, subject }) => `${detail} paused the stream ${subject}`,
  template_paused: ({ detail, subject }) => `${detail} paused the template ${subject}`,
  throttled: ({ subject }) => `${subject} asked us to slow down`,
};

/** The words after "because", for a trouble that keeps mail from going out. */
export const obstacleIn = (trouble: Trouble): string | undefined => OBSTACLES[trouble.kind]?.(trouble);
