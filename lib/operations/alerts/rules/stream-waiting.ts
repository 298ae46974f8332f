import { OPEN_STATES } from "@/lib/policy/vocabulary";
import { pathTo } from "@/lib/reports/affected";
import { readObstacles } from "@/lib/reports/obstacles";
import { lateStreams } from "@/lib/reports/waiting-mail";
import type { Rule } from "./rule";
import { moment, people } from "./words";

/** One person who cannot sign in is enough. */
export const streamWaiting: Rule = {
  title: "Urgent mail waiting",
  severity: "critical",
  async find(ctx) {
    const late = await lateStreams(ctx);
    const obstacles = late.length > 0 ? await readObstacles(ctx) : undefined;
    return late.map(({ stream, people: many, since, inReview }) => {
      const cause = obstacles?.get(stream)?.because;
      return {
        subject: stream,
        summary: `Mail on the stream ${stream} has not gone out to ${people(many)}, the first since ${moment(since)}${cause ? `, because ${cause}` : ""}.${inReview > 0 ? ` Review holds ${inReview} of the messages.` : ""}`,
        path: pathTo("/messages", { stream, state: OPEN_STATES.join() }),
        since,
      };
    });
  },
};
