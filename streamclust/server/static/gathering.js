// Scatter/Gather and subtopics: picking clusters, and opening the view of their snippets.

import { byId, setText } from "./dom.js";
import { counted, number } from "./format.js";
import { Gathered } from "./gathered.js";
import { working } from "./progress.js";
import { reporting, toast } from "./toast.js";

const NAMED = 2;

const labelsOf = (clusters) => clusters.map(({ label }) => label);

function named(clusters) {
  const labels = labelsOf(clusters.slice(0, NAMED));
  return [...labels, ...(clusters.length > NAMED ? [`${number(clusters.length - NAMED)} more`] : [])].join(" + ");
}

function cluster(server, view, clusters) {
  const ids = clusters.map(({ id }) => id);
  if (view) return server.ask("gather", { snippets: view.membersOf(ids), labels: labelsOf(clusters), ancestors: view.ancestors });
  return ids.length > 1 ? server.ask("gather", { clusters: ids }) : server.subtopics(ids[0]);
}

export function offerGathering(server, dashboard) {
  const { trail, picks } = dashboard;
  const open = reporting(async (clusters) => {
    const { place } = trail;
    const found = await working("Clustering…", cluster(server, place.view, clusters));
    if (trail.place !== place) return;
    if (!found.clusters.length) return toast("These snippets form no smaller topics.");
    const { path = [], ancestors = [] } = place.view ?? {};
    const view = new Gathered(server, found, [...path, named(clusters)], clusters.length > 1 ? ancestors : [...ancestors, clusters[0].label]);
    await trail.go({ view, selected: null, q: "", kind: "" });
    byId("back").focus();
  });

  picks.onchange = () => {
    const count = picks.clusters.length;
    document.body.classList.toggle("picking", picks.active);
    setText(byId("picked"), count ? `${counted(count, "cluster")} picked` : "Pick clusters to regroup");
    byId("gather").disabled = !count;
  };
  byId("pick").onclick = () => {
    picks.start();
    byId("map").querySelector("[tabindex='0']")?.focus();
  };
  byId("unpick").onclick = () => {
    picks.end();
    byId("pick").focus();
  };
  byId("gather").onclick = () => open(picks.clusters);
  byId("subtopics").onclick = () => open([dashboard.detail.cluster]);
  byId("back").onclick = () => trail.leaveView();
}
