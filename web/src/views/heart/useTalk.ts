import { useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import { api, body, type Schema } from "../../api/client";
import { LIVE, useGet, useList } from "../../api/hooks";

export type Transcript = Schema["Transcript"];
export type Message = Transcript["messages"][number];
type Event = Schema["TalkEvent"];

export const useTalks = (): ReturnType<typeof useList<"/api/v1/talks">> => useList("/api/v1/talks", {}, { every: LIVE });

async function* eventsOf(id: string, after: number, signal: AbortSignal): AsyncGenerator<Event> {
  const stream = await body(
    api.GET("/api/v1/talks/{id}/events", { params: { path: { id }, query: { after } }, parseAs: "stream", signal }),
  );
  const reader = stream?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length)) as Event;
  }
}

function apply(talk: Transcript, event: Event): Transcript {
  if (event.message) return { ...talk, messages: [...talk.messages, event.message], draft: {} };
  if (event.talk) return { ...talk, ...event.talk };
  return { ...talk, draft: { text: (event.anew ? "" : (talk.draft.text ?? "")) + (event.text ?? ""), doing: event.doing } };
}

/** Reads a talk, and follows its answer while one is under way. */
export function useTalk(id: string): UseQueryResult<Transcript> {
  const client = useQueryClient();
  // The list shows when someone else has asked.
  const listed = useTalks().data?.find((talk) => talk.id === id || talk.name === id);
  const query = useGet("/api/v1/talks/{id}", { path: { id } }, { version: listed?.updated });
  const answering = query.data?.state === "answering";
  useEffect(() => {
    const key = ["/api/v1/talks/{id}", { path: { id } }];
    const stop = new AbortController();
    async function follow(talk: Transcript): Promise<void> {
      while (talk.state === "answering" && !stop.signal.aborted) {
        try {
          let now: Transcript = { ...talk, draft: {} };
          for await (const event of eventsOf(id, talk.messages.length, stop.signal)) {
            talk = now = apply(now, event);
            client.setQueryData(key, talk);
          }
        } catch {
          // Reading the talk again shows what is wrong.
          if (!stop.signal.aborted) void client.invalidateQueries({ queryKey: key });
        }
        if (talk.state === "answering") await new Promise((wake) => setTimeout(wake, 1000));
      }
      void client.invalidateQueries({ queryKey: ["/api/v1/talks"] });
    }
    const talk = client.getQueryData<Transcript>(key);
    if (answering && talk) void follow(talk);
    return () => stop.abort();
  }, [client, id, answering]);
  return query;
}
