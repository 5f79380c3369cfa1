import type { Schemas } from "../api/client";
import { store } from "../ui/store";
import { placeHref } from "./files";

/** Counts the clicks on places, so that the editor goes to one even if the address has it already. */
export const jumps = store(0);

/** Where the host keeps a draft that runs as the shadow. */
const shadowFolder = /^.*\/\.qm\/shadow\/\w+/;

export function PlaceLink({ place }: { place?: Schemas["Place"] }) {
  if (!place?.file) return null;
  return (
    <a className="script-place" href={placeHref(place)} onClick={() => jumps.set(jumps.get() + 1)}>
      {[place.file.replace(shadowFolder, "(shadow)"), place.line].filter(Boolean).join(":")}
    </a>
  );
}
