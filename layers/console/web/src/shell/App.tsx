import "./shell.css";
import { useQuery } from "@tanstack/react-query";
import { Component, Suspense, useEffect, type ReactNode } from "react";
import { api, body, queries } from "../api/client";
import { admit, credential, signOut } from "../api/credential";
import { beat } from "../api/live";
import { SessionContext, useSession } from "../api/session";
import { clock } from "../ui/format";
import { Notices } from "../ui/notices";
import { Badge, Callout, Empty } from "../ui/parts";
import { chooseTheme, useTheme } from "../ui/theme";
import logo from "./logo.svg";
import { pages } from "./pages";
import { href, useRoute } from "./route";

/** The milliseconds after which a host that is silent counts as gone. */
const patience = 8000;

export function App() {
  const { token, why } = credential.useValue();
  return token ? <SignedIn key={token} token={token} /> : <Door why={why} />;
}

function Brand() {
  return (
    <span className="brand">
      <img src={logo} alt="" width={24} height={24} />
      QualiMaster
    </span>
  );
}

function Door({ why }: { why?: string }) {
  return (
    <main className="door stack">
      <Brand />
      <h1>Sign in</h1>
      {why && <Callout tone="warn">{why}</Callout>}
      <p>Run this in the project’s folder, and open the link that it prints.</p>
      <pre>qmctl console</pre>
    </main>
  );
}

function SignedIn({ token }: { token: string }) {
  const session = useQuery({
    queryKey: ["session", token],
    queryFn: async () => {
      const holder = await body(api.GET("/api/v1/session", { signal: AbortSignal.timeout(patience) }));
      if (token === credential.get().token) admit(holder.name);
      return holder;
    },
    refetchInterval: beat,
  });
  const gone = session.errorUpdatedAt > session.dataUpdatedAt;
  useEffect(() => {
    if (gone) return () => void queries.invalidateQueries(); // the host that is back may be another
  }, [gone]);
  return (
    <div className={gone ? "shell gone" : "shell"}>
      {gone && (
        <Callout>
          <strong>The host is gone.</strong> {session.data && `What you see is from ${clock(session.dataUpdatedAt)}. `}
          Trying to reconnect; if it has moved to another address, <code>qmctl console</code> gives a new link.
        </Callout>
      )}
      {session.data && <SessionContext value={session.data}>{frame}</SessionContext>}
      <Notices />
    </div>
  );
}

// One element for good, so that the page is not drawn again at each look at the session.
const frame = <Frame />;

function Frame() {
  const session = useSession();
  const route = useRoute();
  const otherTheme = useTheme() === "dark" ? "light" : "dark";
  const allowed = pages.filter((page) => session.is(...page.roles));
  const current = route.page ? allowed.find((page) => page.title.toLowerCase() === route.page) : allowed[0];
  const title = current?.title ?? "No such page";
  useEffect(() => {
    document.title = `${title} · QualiMaster`;
  }, [title]);
  return (
    <>
      <header>
        <Brand />
        <nav aria-label="Pages">
          {allowed.map((page) => (
            <a key={page.title} href={href(page.title.toLowerCase())} aria-current={page === current ? "page" : undefined}>
              {page.title}
            </a>
          ))}
        </nav>
        <div className="row">
          {session.name !== session.role && <span>{session.name}</span>}
          <Badge>{session.role}</Badge>
          <button className="quiet" onClick={() => chooseTheme(otherTheme)}>
            {otherTheme === "dark" ? "Dark" : "Light"} theme
          </button>
          <button className="quiet" onClick={() => signOut("You have signed out.")}>
            Sign out
          </button>
        </div>
      </header>
      <main>
        <h1 className="unseen">{title}</h1>
        <Boundary key={title}>
          <Suspense>{current ? <current.View /> : <Empty>There is no such page for the role {session.role}.</Empty>}</Suspense>
        </Boundary>
      </main>
    </>
  );
}

/** Keeps a page that fails, or cannot be loaded, from taking the menu with it. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Callout>
        This page cannot be shown: {this.state.error.message} <button onClick={() => location.reload()}>Reload</button>
      </Callout>
    );
  }
}
