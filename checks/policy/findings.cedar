// The built-in effect of each finding. The gravest policy that applies decides.

@id("warn")
@effect("warn")
forbid (principal, action == Action::"merge", resource)
when { resource.severity != "info" && !resource.self_allowed };

@id("confident-secret")
@effect("block")
forbid (principal, action == Action::"merge", resource)
when { resource.family == "SECRET" && resource.serious && !resource.self_allowed };

@id("missing-evidence")
@effect("block")
forbid (principal, action == Action::"merge", resource)
when { resource.about_evidence && resource.serious };

@id("broken-rules")
@effect("block")
forbid (principal, action == Action::"merge", resource)
when { resource.rule == "OWNPROOF-GATE-002" };

// Dangerous capabilities, weakened tests, tampered dependencies, edits to the
// gate, and a secret that the change itself suppresses.
@id("serious")
@effect("approval")
forbid (principal, action == Action::"merge", resource)
when { resource.serious };

@id("critical-configuration")
@effect("approval")
forbid (principal, action == Action::"merge", resource)
when { ["SCAN", "FLOW"].contains(resource.family) && resource.severity == "critical" };

// Ownership by written statement, and evidence from a key that is not enrolled.
@id("weak-evidence")
@effect("approval")
forbid (principal, action == Action::"merge", resource)
when { ["OWNPROOF-OWN-002", "OWNPROOF-GATE-004"].contains(resource.rule) };
