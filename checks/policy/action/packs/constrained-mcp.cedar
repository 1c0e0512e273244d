// MCP tools may look. A person approves anything more.

@id("mcp-side-effects")
@effect("approval")
@reason("the tool is not known to be read-only")
forbid (principal, action == Action::"mcp.call", resource)
unless { context.read_only };

@id("mcp-secret-files")
@reason("it would hand a secret file to an MCP tool")
forbid (principal, action == Action::"secret.read", resource)
when { context.surface == "mcp" };
