import { lazy, type ComponentType } from "react";
import type { Role } from "../api/session";

interface Page {
  /** Its address is #/ and this in small letters. */
  title: string;
  /** Who sees it, beside the administrator. */
  roles: Role[];
  View: ComponentType;
}

/** The pages, in the order of the menu. Each is loaded when it is first opened. */
export const pages: Page[] = [
  { title: "Run", roles: ["designer", "manager"], View: lazy(() => import("../run/RunPage")) },
  { title: "Decide", roles: ["designer", "manager"], View: lazy(() => import("../decide/DecidePage")) },
  { title: "Script", roles: ["designer", "manager"], View: lazy(() => import("../script/ScriptPage")) },
  { title: "Design", roles: ["designer"], View: lazy(() => import("../design/DesignPage")) },
  { title: "Results", roles: ["designer", "manager", "application"], View: lazy(() => import("../results/ResultsPage")) },
];
