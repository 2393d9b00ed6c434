import type { ReactNode } from "react";
import { Redirect } from "wouter";
import { useGet } from "../../api/hooks";
import { href } from "../../lib/url";
import { Loaded } from "../../ui/states";

/** Leads to the network, or to the set-up while there is nothing to see. */
export default function Home(): ReactNode {
  return (
    <Loaded query={useGet("/api/v1/sessions", { query: { limit: 1 } })}>
      {({ items }) => <Redirect replace href={href(items.length > 0 ? "/network" : "/setup")} />}
    </Loaded>
  );
}
