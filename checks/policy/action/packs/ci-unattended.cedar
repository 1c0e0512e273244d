// For jobs that nobody watches: build and test, and leave everything else alone.
// With this pack, whatever would need an approval is denied.

@id("unattended-power")
@reason("an unattended job may not change anything beyond its own machine")
forbid (principal, action in [
  Action::"git.force_push", Action::"cloud.mutate", Action::"money.spend", Action::"browser.submit", Action::"browser.upload"
], resource);

@id("unattended-push")
@reason("an unattended job may not push to a protected branch")
@next("push to another branch, by name, and open a pull request")
forbid (principal, action == Action::"git.push", resource)
when { context.protected_branch };

@id("unattended-remote-code")
@reason("it would run downloaded code that nobody has seen")
@next("install a pinned version through a package manager")
forbid (principal, action == Action::"process.exec", resource)
when { context.remote_code };
