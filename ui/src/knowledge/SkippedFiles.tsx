import useSWR from "swr";
import { api, dataOf, type Schemas } from "../api/client";
import { Banner } from "../components/Banner";
import { at, type Collection } from "./collections";
import { SecretChoice } from "./SecretChoice";

const REASONS: Record<Schemas["SkippedFile"]["reason"], string> = {
  secret: "Holds passwords or keys",
  unsupported: "Format cannot be read",
  picture: "Picture with no text read",
  link: "Symbolic link",
  ignored: "Listed in a .gitignore",
  hidden: "Hidden",
  generated: "Made by a program",
};

/** What was left out of the collection's folders. Secrets are named without a click. */
export function SkippedFiles({ collection: { id, name, skipped, revision } }: { collection: Collection }) {
  const { data } = useSWR(
    ["skipped", id, skipped, revision],
    () => dataOf(api.GET("/api/collections/{name}/skipped", { params: at(name) })),
    { keepPreviousData: true, refreshInterval: 5000 },
  );
  if (!data?.total) return null;
  const secrets = data.skipped.filter(({ reason }) => reason === "secret").map((file) => file.name);
  const counts = Object.entries(REASONS).flatMap(([reason, words]) => {
    const count = data.by_reason[reason];
    return count ? `${words} ${count.toLocaleString("en")}` : [];
  });
  return (
    <>
      {secrets.length > 0 && (
        <Banner tone="info">
          Left out because they hold passwords or keys: <bdi>{secrets.slice(0, 10).join(", ")}</bdi>
          {secrets.length > 10 && ", and more"}
        </Banner>
      )}
      <details className="space-y-2">
        <summary className="caption cursor-pointer">
          Left out ({data.total.toLocaleString("en")})
          <span className="font-normal">: {counts.join(" · ")}</span>
        </summary>
        <ul aria-label="Left out" className="card divide-y">
          {data.skipped.map((file) => (
            <li key={`${file.folder}/${file.name}`} className="flex items-center gap-3 px-4 py-2">
              <bdi className="flex-1 wrap-anywhere" title={file.folder}>
                {file.name}
              </bdi>
              {file.reason === "secret" && !file.name.endsWith("/") && (
                <SecretChoice collection={name} source={file.name} folderId={file.folder_id} />
              )}
              <span className="badge">{REASONS[file.reason]}</span>
            </li>
          ))}
        </ul>
        {data.total > data.skipped.length && (
          <p className="text-muted">
            To see them all, run <code>agent-smith docs list {name} --skipped</code>.
          </p>
        )}
      </details>
    </>
  );
}
