import { store } from "../ui/store";

const hash = store(location.hash);
addEventListener("hashchange", () => hash.set(location.hash));

/** The address of a page, as in `href("script", { file: "overload.lua", line: "12" })`. */
export function href(page: string, params: Record<string, string> = {}) {
  const query = new URLSearchParams(params).toString();
  return `#/${page}${query && "?"}${query}`;
}

export function go(page: string, params?: Record<string, string>) {
  location.hash = href(page, params);
}

/** The page and the parameters in the address. */
export function useRoute() {
  const [, page = "", query] = /^#\/([^?]*)\??(.*)/.exec(hash.useValue()) ?? [];
  return { page, params: new URLSearchParams(query) };
}
