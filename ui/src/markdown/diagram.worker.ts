import mermaid from "@mermaid-js/mermaid-base";
import { serve } from "../lib/worker";

// The kinds that models write. Each is fetched when it is first drawn.
const registered = mermaid.registerPlugins([
  { id: "flowchart", loader: () => import("@mermaid-js/diagram-flowchart") },
  { id: "sequence", loader: () => import("@mermaid-js/diagram-sequence") },
  { id: "class", loader: () => import("@mermaid-js/diagram-class") },
  { id: "state", loader: () => import("@mermaid-js/diagram-state") },
  { id: "er", loader: () => import("@mermaid-js/diagram-er") },
  { id: "gantt", loader: () => import("@mermaid-js/diagram-gantt") },
  { id: "pie", loader: () => import("@mermaid-js/diagram-pie") },
  { id: "mindmap", loader: () => import("@mermaid-js/diagram-mindmap") },
  { id: "timeline", loader: () => import("@mermaid-js/diagram-timeline") },
  { id: "gitGraph", loader: () => import("@mermaid-js/diagram-gitgraph") },
  { id: "journey", loader: () => import("@mermaid-js/diagram-journey") },
  { id: "quadrantChart", loader: () => import("@mermaid-js/diagram-quadrant") },
  { id: "xychart", loader: () => import("@mermaid-js/diagram-xychart") },
]);

// The neutral theme tells the slices of a pie and the series of a chart apart by greys alone.
const COLOURS = [
  ...["#7fb2ec", "#f5b36b", "#86cf9b", "#ef8f8f", "#b9a0e8", "#ecd868"],
  ...["#76cfd3", "#eea3cf", "#c4a484", "#b5d56a", "#8f9be0", "#bdbdbd"],
];
const themeVariables = {
  ...Object.fromEntries(COLOURS.map((colour, index) => [`pie${index + 1}`, colour])),
  pieOpacity: "1",
  xyChart: { plotColorPalette: COLOURS.join(",") },
};

serve(async (code: string) => {
  await registered;
  const { svg } = await mermaid.render("diagram", code, { config: { theme: "neutral", themeVariables } });
  return svg;
});
