import { store } from "./store";

export type Theme = "light" | "dark";

const key = "qm.theme.1";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (system.matches ? "dark" : "light");
const theme = store(systemTheme());

function apply() {
  const chosen = localStorage.getItem(key);
  const next = chosen === "light" || chosen === "dark" ? chosen : systemTheme();
  document.documentElement.dataset.theme = next;
  theme.set(next);
}
apply();
system.addEventListener("change", apply);

export const useTheme = theme.useValue;

/** Choosing the system's theme goes back to following the system. */
export function chooseTheme(chosen: Theme) {
  if (chosen === systemTheme()) localStorage.removeItem(key);
  else localStorage.setItem(key, chosen);
  apply();
}

/** The present value of a token such as "--accent", for what is drawn on a canvas. */
export const colour = (token: string) => getComputedStyle(document.documentElement).getPropertyValue(token);

/** Lets a library add a style sheet under the Content-Security-Policy. */
export const styleNonce = document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? "";
