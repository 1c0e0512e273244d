// Protected branches change only through pull requests.

@id("push-protected")
@reason("it would push straight to a protected branch")
@next("push to another branch, by name, and open a pull request")
forbid (principal, action == Action::"git.push", resource)
when { context.protected_branch };

@id("force-push")
@effect("approval")
@reason("it could discard commits that others have fetched")
forbid (principal, action == Action::"git.force_push", resource);

@id("merge-pull-request")
@effect("approval")
@reason("it would merge a pull request")
forbid (principal, action, resource)
when {
  context.command like "gh pr merge*" || context.command like "glab mr merge*" ||
  action == Action::"cloud.mutate" && context.command like "gh api *pulls/*/merge*" ||
  action == Action::"mcp.call" && resource.name like "*merge_pull_request"
};
