// The default pack stops a secret that it can follow to the network.
// This one also guards the steps that it cannot follow.

@id("read-secret")
@effect("approval")
@reason("it would read a secret, which could then be sent anywhere")
forbid (principal, action == Action::"secret.read", resource);

@id("unread-command")
@effect("approval")
@reason("it could send a secret without that showing in its text")
forbid (principal, action == Action::"process.exec", resource)
when { context.opaque || context.remote_code }
unless { context.isolated };
