import { OPEN_STATES } from "@/lib/policy/vocabulary";
import { listTroubles } from "@/lib/reports/troubles";
import { lateStreams } from "@/lib/reports/waiting-mail";
import { streamOf } from "@/lib/settings/settings";
import { obstacleIn } from "./causes";
import type { Rule } from "./rule";
import { moment, pathTo, people } from "./words";

/** One person who cannot sign in is enough. */
export const streamWaiting: Rule = {
  title: "Urgent mail waiting",
  severity: "critical",
  async find(ctx) {
    const late = await lateStreams(ctx);
    const troubles = late.length > 0 ? await listTroubles(ctx) : [];
    return late.map(({ stream, people: many, since, inReview }) => {
      const inTheWay = [null, stream, ...streamOf(ctx.settings, stream).providers];
      const cause = troubles
        .filter(({ subject }) => inTheWay.includes(subject))
        .map(obstacleIn)
        .find(Boolean);
      return {
        subject: stream,
        summary: `Mail on the stream ${stream} has not gone out to ${people(many)}, the first since ${moment(since)}${cause ? `, because ${cause}` : ""}.${inReview > 0 ? ` Review holds ${inReview} of the messages.` : ""}`,
        path: pathTo("/messages", { stream, state: OPEN_STATES.join() }),
        since,
      };
    });
  },
};
