import { eraseDrafts } from "../chat/draft";
import { usePreferences } from "../lib/preferences";
import { href } from "../lib/route";

/** Forgets the access key, and all that its holder left in this browser. */
export async function signOut() {
  try {
    await eraseDrafts();
  } finally {
    if (location.hash.startsWith(href("c", ""))) location.replace(href());
    usePreferences.setState({ accessKey: "", profile: "default", model: null });
    sessionStorage.clear();
  }
}
