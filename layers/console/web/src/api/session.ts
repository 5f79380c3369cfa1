import { createContext, use } from "react";
import type { Schemas } from "./client";

export type Role = "administrator" | "designer" | "manager" | "application";

export const SessionContext = createContext<Schemas["Session"]>({ name: "", role: "", commands: [] });

/** Who is signed in. The host enforces their role; this only keeps from view what it would refuse. */
export function useSession() {
  const { name, role, commands } = use(SessionContext);
  const administrator = role === "administrator";
  return {
    name,
    role,
    /** Whether they have one of the roles, as the administrator always does. */
    is: (...roles: Role[]) => administrator || roles.includes(role as Role),
    /** Whether they may give a command, such as "stop". */
    may: (command: string) => administrator || commands.includes(command),
  };
}
