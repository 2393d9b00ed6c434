import { CalendarOff } from "lucide-react";
import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import type { Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { dateTime } from "../../lib/format";
import { useStep } from "../../lib/periods";
import { localZone, midnight, stamp, timeOf, wallTime } from "../../lib/ranges";
import { filteredHref, href } from "../../lib/url";
import { Filters, useFilters } from "../../ui/filters";
import { Page } from "../../ui/Page";
import { Empty, Loaded, Loading, Notice } from "../../ui/states";
import { PinnedQueries } from "../sql/Pinned";
import { Charts } from "./Charts";
import { Figures } from "./Figures";
import { Problems } from "./Problems";
import { Releases } from "./Releases";
import { Riskiest } from "./Riskiest";
import { FALLBACK, filters, useScope } from "./scope";
import "./overview.css";

/** The first page. It leads to the set-up while there is nothing to see. */
export default function Overview(): ReactNode {
  const scope = useScope();
  const step = useStep();
  const canRead = useCan("read");
  const any = useGet("/api/v1/sessions", { query: { limit: 1 } });
  const query = { ...scope.now, by_start: true, interval: step.interval };
  const totals = useGet("/api/v1/sessions/totals", { query }, { every: SLOW, keep: true });
  step.fit(totals.data?.points.map((point) => point.time));
  if (any.data?.items.length === 0 && !any.isFetching) return <Redirect replace href={href("/setup")} />;
  return (
    <Page title="Overview" toolbar={<Filters names={filters} fallback={FALLBACK} />}>
      {totals.data?.warnings?.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {totals.data?.sessions === 0 ? (
        <Nothing />
      ) : (
        <>
          {canRead && <Releases scope={scope} />}
          <Loaded query={totals}>{(loaded) => <Figures totals={loaded} scope={scope} />}</Loaded>
          <div className="columns">
            {canRead && <Problems scope={scope} />}
            <Riskiest scope={scope} />
          </div>
          {totals.data && <Charts points={totals.data.points} scope={scope} step={step} />}
        </>
      )}
      <PinnedQueries />
    </Page>
  );
}

function Nothing(): ReactNode {
  const query = { ...useFilters(filters), range: undefined, from: undefined, to: undefined, limit: 1 };
  const sessions = useGet("/api/v1/sessions", { query });
  if (sessions.isPending) return <Loading />;
  const latest = sessions.data?.items[0];
  return (
    <Empty icon={CalendarOff} title="No session started in this range">
      {latest ? (
        <>
          The latest started on {dateTime(latest.start)}. <Link href={weekUpTo(latest)}>Show the week up to then</Link>
        </>
      ) : (
        "Clear a filter."
      )}
    </Empty>
  );
}

function weekUpTo({ start }: Schema["Session"]): string {
  const day = wallTime(Date.parse(start), localZone);
  const [from, to] = [-6, 1].map((days) => stamp(timeOf(midnight(day, { days }), localZone), localZone));
  return filteredHref("/", { range: "", from, to });
}
