import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { percent } from "../../lib/format";
import { Badge } from "../../ui/marks";

export function Risk({ of }: { of: Schema["Risk"] }): ReactNode {
  if (!of) return null;
  return (
    <Badge tone={of.flagged ? "bad" : undefined} title="The chance that it failed, by the service's own model">
      {percent(of.value)}
      {of.flagged && " flagged"}
    </Badge>
  );
}
