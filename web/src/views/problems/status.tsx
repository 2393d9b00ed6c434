import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { Badge } from "../../ui/marks";

const tones = { open: "warn", acknowledged: "accent", fixed: "accent", verified: "good", dismissed: undefined } as const;

export function Status({
  of: { status, verification, sessions },
}: {
  of: Pick<Schema["Problem"], "status" | "verification" | "sessions">;
}): ReactNode {
  if (sessions === 0 && status === "open") {
    return <Badge>no longer seen</Badge>;
  }
  const reopened = !!verification?.relapses;
  return (
    <Badge tone={reopened ? "bad" : tones[status]} title={verification?.explanation}>
      {reopened ? "reopened" : status}
    </Badge>
  );
}
