"use client";

import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { parseAsBoolean, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { type ApiError, api, type Params, withParams } from "@/components/data/api";
import { Loaded } from "@/components/data/loaded";
import { formatMoment, plural } from "@/components/format";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Card, Page } from "@/components/ui/page";
import { addDays } from "@/lib/base/days";
import type { Volume } from "@/lib/reports/volume";
import { type Choices, type Range, rangeBefore, useChoices, useOwnZone } from "./choices";
import { Controls, GroupBy } from "./controls";
import { Groups } from "./groups";
import { type Compared, Summary } from "./summary";

const REFRESH_MS = 60_000;

const paramsOf = ({ by, timeZone, filter }: Choices, { from, through }: Range): Params => ({
  since: from < "1970" ? "1970-01-01" : from,
  until: addDays(through, 1),
  by: by.join(),
  timeZone,
  ...filter,
});

/** The answers keep the choices that they are for, since they stay on the page while the next ones load. */
function useCompared(choices: Choices): UseQueryResult<{ choices: Choices; compared: Compared }, ApiError> {
  const read = (range: Range): Promise<Volume> => api.get("/reports", paramsOf(choices, range));
  return useQuery({
    queryKey: ["/reports", paramsOf(choices, choices.range)],
    queryFn: async () => {
      const [now, before] = await Promise.all([read(choices.range), read(rangeBefore(choices.range))]);
      return { choices, compared: { now, before } };
    },
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
  });
}

function Gaps({ now, before }: Compared): ReactNode {
  const silent = [...new Set(now.unreported.map(({ provider }) => provider))];
  const unknown = now.unreported.reduce((sum, { sent }) => sum + sent, 0);
  return (
    <>
      {before.removedBefore && (
        <Notice tone={now.removedBefore ? "warn" : "plain"}>
          Retention has removed the finished mail from before {formatMoment(before.removedBefore, "short")}, so the
          numbers of {now.removedBefore ? "these days" : "the range before"} are not whole.
        </Notice>
      )}
      {silent.length > 0 && (
        <Notice>
          Delivery is never reported by {new Intl.ListFormat("en").format(silent)}, so its rate leaves out{" "}
          {plural(unknown, "email")} sent that way.
        </Notice>
      )}
    </>
  );
}

function Report({ ownZone }: { ownZone: string }): ReactNode {
  const [choices, choose] = useChoices(ownZone);
  const [worstFirst, setWorstFirst] = useQueryState("worstFirst", parseAsBoolean.withDefault(false));
  const charted = useCompared({ ...choices, by: choices.by.slice(0, 1) });
  const grouped = useCompared(choices);
  return (
    <>
      <Controls choices={choices} choose={choose} />
      <Loaded query={charted}>
        {(answer) => (
          <>
            <Gaps {...answer.compared} />
            <Summary {...answer} />
          </>
        )}
      </Loaded>
      <Card flush>
        <div className="flex flex-wrap items-center gap-2 border-b px-4 py-2">
          <GroupBy choices={choices} choose={choose} />
          <div className="mr-auto px-1">
            <Checkbox checked={worstFirst} onChange={({ target }) => setWorstFirst(target.checked)}>
              Most failures first
            </Checkbox>
          </div>
          <Button asChild>
            <a href={withParams("/api/v1/reports", { ...paramsOf(choices, choices.range), format: "csv" })} download>
              <Download /> CSV
            </a>
          </Button>
        </div>
        <Loaded query={grouped}>{(answer) => <Groups {...answer} worstFirst={worstFirst} />}</Loaded>
      </Card>
    </>
  );
}

export function Reports(): ReactNode {
  const ownZone = useOwnZone();
  return (
    <Page
      title="Reports"
      description="Emails by the day that they came in, beside as many days before. A rate is a share of what was sent, and a number opens its messages."
    >
      {ownZone && <Report ownZone={ownZone} />}
    </Page>
  );
}
