import { notify } from "../ui/notices";
import { store } from "../ui/store";

const key = "qm.session.1";
const userKey = "qm.user.1";

/** The session's token, or else why there is none. A tab keeps its own, and a new tab starts with the latest. */
export const credential = store<{ token: string | null; why?: string }>({
  token: sessionStorage.getItem(key) ?? localStorage.getItem(key),
});

/** Whose unsaved work the tab holds. It outlasts their session; whatever keeps such work forgets it when this changes. */
export const user = store(sessionStorage.getItem(userKey));

/** Gives the tab to the holder of the session, with nothing stored in it by another. */
export function admit(name: string) {
  if (name === user.get()) return;
  for (const stored of Object.keys(sessionStorage)) if (stored !== key) sessionStorage.removeItem(stored);
  sessionStorage.setItem(userKey, name);
  user.set(name);
}

export function signOut(why: string) {
  for (const storage of [sessionStorage, localStorage]) {
    if (storage.getItem(key) === credential.get().token) storage.removeItem(key);
  }
  credential.set({ token: null, why });
}

addEventListener("storage", (change) => {
  if (change.key === key && !change.newValue && change.oldValue === credential.get().token)
    signOut("Your session has ended in another tab.");
});

/** Trades the code in the address, if there is one, for a session. */
export async function signInByLink() {
  const code = /^#code=(\w+)/.exec(location.hash)?.[1];
  if (!code) return;
  history.replaceState(null, "", location.pathname);
  const response = await fetch("session", { method: "POST", headers: { Authorization: `Bearer ${code}` } }).catch(() => null);
  if (!response?.ok) {
    const why = response ? "This link has been used, or has expired." : "The host does not answer.";
    if (credential.get().token) notify(`${why} Your earlier session goes on.`, "bad");
    else credential.set({ token: null, why });
    return;
  }
  const { token } = (await response.json()) as { token: string };
  sessionStorage.setItem(key, token);
  localStorage.setItem(key, token);
  credential.set({ token });
}
