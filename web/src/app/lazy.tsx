import { useEffect, useState, type ComponentType, type ReactNode } from "react";
import { Failure, Loading } from "../ui/states";

/** Like React's lazy, whose fallback stays for at least 300 ms and so holds back the page's first requests. */
export function lazy(load: () => Promise<{ default: ComponentType }>): ComponentType {
  let loaded: { default: ComponentType } | undefined;
  return function Lazy(): ReactNode {
    const [module, setModule] = useState(loaded);
    const [error, setError] = useState<Error>();
    useEffect(() => void load().then((arrived) => setModule((loaded = arrived)), setError), []);
    if (error) return <Failure error={error} retry={() => location.reload()} />;
    return module ? <module.default /> : <Loading />;
  };
}
