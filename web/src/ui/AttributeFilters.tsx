import { ChevronDown, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useGet } from "../api/hooks";
import { setParams, useParams } from "../lib/url";
import { Picker } from "./Picker";

/** A chip for each attribute that is filtered by, and one that adds another. A workspace may have hundreds of keys. */
export function AttributeFilters({ known }: { known: Record<string, string[]> }): ReactNode {
  const pairs = useParams().getAll("attribute");
  const [open, setOpen] = useState(false);
  const [key, setKey] = useState("");
  const values = useGet("/api/v1/filters", { query: { attribute: key } }, { enabled: !!key }).data?.attributes ?? known;
  const keyOption = (text: string) => ({ text, pick: () => setKey(text) });
  const valueOption = (text: string) => ({
    text,
    pick: () => setParams({ attribute: [...pairs.filter((pair) => !pair.startsWith(`${key}=`)), `${key}=${text}`] }),
  });
  return (
    <>
      {pairs.map((pair) => (
        <button
          key={pair}
          className="chip set"
          aria-label={`Remove the filter ${pair}`}
          onClick={() => setParams({ attribute: pairs.filter((other) => other !== pair) })}
        >
          <span className="clip">{pair.replace("=", ": ")}</span>
          <X />
        </button>
      ))}
      {Object.keys(known).length > 0 && (
        <button className="chip" aria-haspopup="dialog" onClick={() => setOpen(true)}>
          Attribute
          <ChevronDown />
        </button>
      )}
      {open && (
        <Picker
          title="Filter by an attribute"
          field="Key"
          options={Object.keys(known).map(keyOption)}
          others={(typed) => [keyOption(typed)]}
          onClose={() => setOpen(false)}
        />
      )}
      {key && (
        <Picker
          title={key}
          field="Value"
          options={(new Map(Object.entries(values)).get(key) ?? []).map(valueOption)}
          others={(typed) => [valueOption(typed)]}
          onClose={() => setKey("")}
        />
      )}
    </>
  );
}
