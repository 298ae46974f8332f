import { overdueStreams } from "@/lib/reports/backlog";
import type { Rule } from "./rule";
import { moment, people } from "./words";

/** Whoever has paused mail knows that it waits. */
export const backlog: Rule = {
  title: "Mail waiting",
  severity: "warning",
  async find(ctx) {
    return (await overdueStreams(ctx)).map(({ stream, people: many, since, path, because }) => ({
      subject: stream,
      summary: `Mail for ${people(many)} waits on the stream ${stream}, the first since ${moment(since)}, because ${because}.`,
      path,
      since,
      coveredBy: "provider_held",
    }));
  },
};
