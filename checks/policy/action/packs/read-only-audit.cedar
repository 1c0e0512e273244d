// For reviewing a repository: look, and change nothing.

@id("read-only")
@reason("this policy allows only reading")
@next("use a command that only reads, such as cat, grep or git log")
forbid (principal, action, resource)
unless {
  action in [Action::"fs.read", Action::"git.read", Action::"mcp.list"] ||
  action in [Action::"process.exec", Action::"mcp.call", Action::"git.checkout"] && context.read_only
};
