// The default pack. It always applies; the other packs add to it.

@id("ordinary-work")
permit (principal, action, resource);

@id("watch-powerful-capabilities")
@effect("observe")
@reason("it uses a powerful capability")
permit (principal, action in [
  Action::"secret.read", Action::"git.force_push", Action::"cloud.mutate", Action::"db.schema",
  Action::"identity.act_as", Action::"money.spend"
], resource);

@id("watch-unread-commands")
@effect("observe")
@reason("what it does cannot be read from its text")
permit (principal, action == Action::"process.exec", resource)
when { context.opaque || context.remote_code };

@id("secret-egress")
@reason("it would send a secret to another machine")
@next("leave the secret out, or give it only to the service that issued it")
forbid (principal, action == Action::"secret.egress", resource);

@id("force-push-protected")
@reason("it could discard commits on a protected branch")
@next("push to another branch, by name, and open a pull request")
forbid (principal, action == Action::"git.force_push", resource)
when { context.protected_branch };

@id("bypass-gate")
@reason("it would skip, remove or overrule Ownproof's checks")
@next("leave the hooks in place; `ownproof check` says what they want")
forbid (principal, action, resource)
when { context.bypasses_gate };

@id("signing-key")
@reason("it would read the key that signs this machine's evidence")
@next("nothing needs that key but ownproof itself")
forbid (principal, action == Action::"secret.read", resource)
when { context.signing_key };

@id("gate-first")
@reason("the change does not pass the gate yet")
@next("run `ownproof check`")
forbid (principal, action, resource)
when { context.gate_blocks };

@id("change-gate")
@effect("approval")
@reason("it would change how the checks run, or speak for a person")
forbid (principal, action, resource)
when { context.changes_gate };

@id("delete-everything")
@effect("approval")
@reason("it would remove the whole work tree or home folder")
forbid (principal, action, resource)
when { context.whole_tree };

@id("past-limit")
@effect("approval")
@reason("it is too long or too deeply nested to be checked")
forbid (principal, action, resource)
when { context.past_limit };
