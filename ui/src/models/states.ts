const FAILED = "bg-danger-soft text-danger";

export const STATES = {
  ready: { label: "Ready", colours: "bg-accent-soft text-accent" },
  checking: { label: "Checking…", colours: "" },
  unreachable: { label: "Unreachable", colours: FAILED },
  unauthorized: { label: "Key refused", colours: FAILED },
  failing: { label: "Not working", colours: FAILED },
  offline: { label: "Not used offline", colours: "" },
};
