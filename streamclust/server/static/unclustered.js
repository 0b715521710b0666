// The snippets that are in no cluster. The page opens them as it does a cluster.

/** No cluster has this id. */
export const UNCLUSTERED = 0;

/** From a page of those snippets. */
export function asCluster(page) {
  return { id: UNCLUSTERED, label: "Unclustered", phrases: [], activity: [], ...page };
}
