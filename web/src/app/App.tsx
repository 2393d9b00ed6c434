import { MutationCache, QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { useEffect, useState, type ReactNode } from "react";
import { Link, Route, Switch } from "wouter";
import { usePathname } from "wouter/use-browser-location";
import { ApiError } from "../api/client";
import { useGet } from "../api/hooks";
import { href, setParams, useParam } from "../lib/url";
import { Page } from "../ui/Page";
import { Empty, Failure, Loading } from "../ui/states";
import { allows, AuthContext, useAuth } from "./auth";
import { Boundary } from "./Boundary";
import { pages } from "./pages";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";

export function App(): ReactNode {
  const [workspace] = useParam("workspace");
  // Nothing that was read in one workspace lasts into another.
  return <Workspace key={workspace} name={workspace} />;
}

function newQueryClient(): QueryClient {
  const onError = (error: Error): void => {
    if (error instanceof ApiError && error.status === 401) void client.invalidateQueries({ queryKey: ["/api/v1/auth"] });
  };
  const client: QueryClient = new QueryClient({
    // Making the first key shuts this page out for a moment, until it has signed in with that key.
    queryCache: new QueryCache({ onError: (error) => client.isMutating() === 0 && onError(error) }),
    mutationCache: new MutationCache({ onError }),
    defaultOptions: {
      // A server on this machine answers whether or not the browser is online.
      queries: {
        networkMode: "always",
        staleTime: 2000,
        retry: (failures, error) => failures < 1 && !(error instanceof ApiError && error.status < 500),
      },
      mutations: { networkMode: "always" },
    },
  });
  return client;
}

function Workspace({ name }: { name: string }): ReactNode {
  const [client] = useState(newQueryClient);
  return (
    <QueryClientProvider client={client}>
      <Gate workspace={name} />
    </QueryClientProvider>
  );
}

function Gate({ workspace }: { workspace: string }): ReactNode {
  const auth = useGet("/api/v1/auth", {});
  const caller = auth.data?.caller;
  useEffect(() => {
    if (caller && !workspace) setParams({ workspace: caller.workspace }, { replace: true });
  }, [caller, workspace]);

  if (auth.data && !caller) return <SignIn methods={auth.data.methods} />;
  if (!auth.data || !caller || !workspace) {
    return <main className="lone">{auth.error ? <Failure error={auth.error} retry={auth.refetch} /> : <Loading />}</main>;
  }
  return (
    <AuthContext value={{ ...auth.data, caller }}>
      <Shell>
        {caller.workspace === workspace ? (
          <Routes />
        ) : (
          <Page title="No access">
            <Empty title={`You have no role in the workspace ${workspace}`}>
              <Link href={href("/", { workspace: caller.workspace })}>Open {caller.workspace}</Link>, or sign in with another key.
            </Empty>
          </Page>
        )}
      </Shell>
    </AuthContext>
  );
}

function Routes(): ReactNode {
  const { role } = useAuth().caller;
  return (
    <Boundary key={usePathname()}>
      <Switch>
        {pages.map((page) => (
          <Route key={page.path} path={page.path}>
            {allows(role, page.role) ? (
              <page.view />
            ) : (
              <Page title="No access">
                <Empty title={`This page needs the role ${page.role}`}>Yours is {role}.</Empty>
              </Page>
            )}
          </Route>
        ))}
        <Route>
          <Page title="Not found">
            <Empty title="There is no such page">
              <Link href={href("/")}>Go to the first page</Link>
            </Empty>
          </Page>
        </Route>
      </Switch>
    </Boundary>
  );
}
