package patch

// domain is one kind of harm, and the terms that point to it.
//
// Terms are separated by commas. A term is one or more words that follow each
// other in the code, within an identifier or across ".", "=", ":" and "(". Each
// word also matches its plural. A "^" before a term means that it starts a name
// which is no member of something else; a "(" after it, that it is called; a
// quote before it, that it also counts inside a sentence-like string.
type domain struct {
	name    string
	subject string // completes "touches …"
	points  int
	hazards string // turn a protection off, or destroy something
	strong  string // count alone
	weak    string // count in full beside another term of the domain
	hints   string // count only as that other term
	paths   string // words of a path that put the whole file in the domain
}

// The names of domains that are also scored by other means than their terms.
const (
	data           = "data"
	execution      = "execution"
	input          = "input"
	infrastructure = "infrastructure"
	dependencies   = "dependencies"
)

// Stand-ins for what the reader of a statement sees but no word spells.
const (
	wordArithmetic  = "«arithmetic»"
	wordIs          = "«is»"
	wordPipe        = "«|»"
	wordBackticks   = "«backticks»"
	wordPrototype   = "«__proto__»"
	wordConstructor = "«constructor»"
	wordControl     = "«control-character»"
	wordParent      = "«..»"
	wordStar        = "«*»"
	wordQuery       = "«query»"
	wordBuiltQuery  = "«query-from-text»"
)

var domains = []domain{
	{
		name: "authentication", subject: "authentication", points: 25, paths: "auth, authn, authentication, login, oauth, sso, jwt, password, credential",
		hazards: `skip auth, disable auth, bypass auth, auth disabled true, auth enabled false, require auth false, auth required false,
			allow anonymous, verify signature false, verify exp false, ignore expiration true, alg none, parse unverified,
			httponly false, http only false, secure false, unsafe allow none`,
		strong: `authenticate, authentication, authenticator, is authenticated, unauthenticated, authn, password, passwd, passphrase, passkey, webauthn,
			jwt, oauth, oauth2, oidc, saml, totp, otp, mfa, two factor, basic auth, bearer, login required, require login, require auth, check auth,
			auth middleware, auth guard, refresh token, access token, id token, verify token, validate token, valid token, token valid, check token, session cookie,
			set cookie, delete cookie, httponly, http only, samesite, same site, keyring, keychain, is logged, ^login(, ^logout(, api key`,
		weak:  "auth, authenticated, token, session, cookie, credential, login, logout, signin, sign in, logged in, secret",
		hints: "expire, expired, expiry, expiration, revoke, revoked, verify, compare, ttl, max age, lifetime, 401, current user, user id",
	},
	{
		name: "authorization", subject: "authorization", points: 25, paths: "authz, authorization, permission, rbac, acl, security",
		hazards: `permit all, allow any, skip authorization, skip permission, skip before action, bypass permission, skip policy scope, tx origin`,
		strong: `authorize, authorise, authorized, authorised, authorization, authorisation, authorizer, authz, rbac, acl, access control, is admin,
			require admin, admin required, admin only, superuser, is staff, has perm, has permission, check permission, require permission,
			permission required, permission classes, has role, has any role, require role, role required, roles allowed, has access, check access, can access,
			access denied, permission denied, deny, denylist, only owner, setuid, setgid, seteuid, impersonate, sandbox, msg sender, policy scope,
			owner «is» user, owner «is» current, owner «is» request, owner id «is», author «is» current, author «is» request,
			user id «is» current, user id «is» req, user id «is» request, user id «is» session`,
		weak:  "permission, role, admin, tenant, privilege, privileged, forbidden, unauthorized, denied, grant, allowlist, whitelist, blocklist, blacklist, 403, can edit, can delete, can manage, can view, can modify",
		hints: "user, allowed, access, owner id, is owner",
	},
	{
		name: "payments", subject: "payments", points: 25, paths: "payment, billing, invoice, payout, pricing, refund",
		strong: `payment, refund, payout, invoice, stripe, paypal, braintree, adyen, chargeback, credit card, card number, cvv, iban, withdraw, withdrawal,
			payroll, payable, transfer fund, tax rate, interest rate, exchange rate, ^charge(`,
		weak:  "price, amount, charge, billing, currency, discount, coupon, tax, vat, fee, balance, cent, subtotal, wallet, deposit, debit, credit, money, salary",
		hints: "total, quantity, qty, rate, round, account, customer, order, cart, transfer, " + wordArithmetic,
	},
	{
		name: data, subject: "stored data", points: 25, paths: "migration, migrate, alembic, flyway, liquibase",
		hazards: `"drop table, "drop column, "drop database, "drop schema, "drop constraint, "truncate table, remove column, ^migrations remove field,
			^migrations delete model, drop collection, drop all, flushall, flushdb, drop if exists`,
		strong: `"alter table, "alter column, "delete from, "create table, "drop index, "rename column, "delete cascade, change column, run sql,
			delete many, update many, destroy all, bulk delete, objects delete, objects all delete, session delete, db delete, ^migrations add field`,
		weak:  "migration, migrate, transaction, rollback, truncate, purge, " + wordQuery,
		hints: "db, sql, database, execute(, exec(, schema",
	},
	{
		name: execution, subject: "running commands or code", points: 25,
		hazards: `shell true, pickle load, marshal load, unsafe load, ^unserialize(, enable default typing, node integration true, context isolation false`,
		strong: `os system, os popen, ^system(, popen, subprocess run, subprocess call, subprocess check, ^exec(, ^eval(, exec command, syscall exec,
			exec sync, exec file, ^spawn sync, child process exec, child process spawn, cp exec, cp spawn, execa(, execv, execve, execvp, execl, execlp,
			shell exec, passthru(, proc open, process builder, get runtime exec, process start, ^command new, process command new, ^new function(, vm run, run in this context,
			run in new context, instance eval, class eval, constantize, yaml load(, object input stream, binary formatter, dlopen, load library, delegatecall,
			selfdestruct, invoke expression, system cmd, os execute, open3, "sh c, "bash c, ^sudo, ^eval, unsafe pointer, transmute, strcpy, strcat, ^gets(,
			«|» sh, «|» bash, «|» iex, ` + wordBackticks,
		weak:  "subprocess, ^spawn(, exec(, shell, ^unsafe, memcpy, import module(",
		hints: "cmd, command, argv, raw, ptr",
	},
	{
		name: "cryptography", subject: "cryptography", points: 25, paths: "crypto, cryptography, encryption, tls, ssl",
		hazards: `verify false, verify ssl false, ssl verify false, tls verify false, strict ssl false, insecure skip verify, skip tls verify, reject unauthorized false,
			tls reject unauthorized, check hostname false, cert none, verify none, unverified context, danger accept invalid, verify peer false,
			verifypeer false, verifypeer 0, verifyhost 0, insecure ignore host key, auto add policy, strict host key checking no, no check certificate,
			noop hostname verifier, trust all, validate certs false, validate certs no, insecure true, curl k, mode ecb, sslmode disable,
			dangerous accept any`,
		strong: `encrypt, decrypt, encryption, decryption, cipher, ciphertext, hmac, bcrypt, scrypt, argon2, pbkdf2, hkdf, aes, rsa, ecdsa, ed25519, chacha20, fernet,
			private key, secret key, signing key, key derivation, verify signature, check signature, signing serializer, constant time, compare digest,
			timing safe, secure compare, x509, tls config, ssl context, trust manager, root cas, cert pool, secure random, urandom, random bytes, crypto random, get random values, crypto subtle, crypto rand`,
		weak:  "crypto, tls, ssl, certificate, cert, signature, signer, signing, salt, nonce, md5, sha1, public key",
		hints: "verify, verifier, verification, sign, pem, hashlib",
	},
	{
		name: "exposure", subject: "file or network exposure", points: 25, paths: "cors, csrf, firewall",
		hazards: `csrf exempt, csrf disable, csrf false, csrf enabled false, disable csrf, skip forgery protection, allow origin «*», allowed origin «*», origin «*»,
			allowed host «*», allow all origin, allow any origin, cors true, web security false, chmod 777, chmod r 777, 0o777, run debug true, 0 0 0 0 0`,
		strong: `cors, csrf, xsrf, forgery, ssrf, content security policy, csp, hsts, frame option, allow origin, allowed origin, trusted origin, check origin, origin header, header origin,
			allowed host, trusted host, host check, trusted proxy, trusted proxies, trust proxy, forwarded for, forwarded host, forwarded proto, rmtree, rm rf, "rm rf, rm r, remove dir all, os remove all, rimraf, rm sync,
			chmod, chown, umask, send file, serve file, serve static, static serve, express static, file server, send from directory, safe join, secure filename,
			path traversal, extractall, follow symlink, 0 0 0 0, rate limit, rate limiter, open redirect, safe url, safe redirect, safe path, is subpath, is relative to, commonpath, filepath is local,
			contain «..», include «..», part «is» «..», «..» in, start with «..», starts with «..», path start with root, path starts with root,
			path startswith root, path starts with base, path startswith base, startswith «..», has prefix «..», «is» «..», start with base, starts with base,
			same origin, mktemp, gettempdir, is private ip, is private address, is loopback, is link local, dot segment, dotfile, no follow, zip slip, set location, header location, location header`,
		weak: `redirect, proxy, upload, listen(, unlink, os remove(, symlink, loopback, absolute url, origin, serve, open(, read file(,
			referer, abspath, cidr, path clean, filepath clean, clean path, normpath, normalize path, path normalize, realpath, real path, canonical path, eval symlink`,
		hints: "allowed, trusted, request args, request get, req query, req params, req body, params next, getenv, environ, static, root, hostname",
	},
	{
		name: input, subject: "input sanitising", points: 25, paths: "sanitize, sanitizer, sanitise",
		hazards: `dangerously set inner html, autoescape false, autoescape off, escape false, sanitize false, bypass security trust, resolve entities true, noent true, ` + wordBuiltQuery,
		strong: `sanitize, sanitise, sanitizer, sanitized, dompurify, bleach clean, xss, escape html, html escape, htmlspecialchars, escape string, escapeshellarg, shlex quote,
			shell quote, shell escape, mark safe, html safe, ^template html(, v html, insert adjacent html, document write(, render template string, strip tags, autoescape, inner html, «|» safe,
			^escape(, escaper, escape attr, escape attribute, escape xml, xml escape, escape header, encode url(, crlf, unsafe link, unsafe protocol, safe protocol, allowed protocol, allowed scheme,
			allowed tag, allowed attribute, allow prototype, set prototype of, external entity, external entities, external general, doctype decl,
			sax reader, sax builder, sax parser, document builder factory, xml input factory, xml parser, has unsafe, is unsafe, attack, malicious, spoof, smuggling,
			 allow type, deny type, permitted class, end of option,
			transfer encoding, content disposition, host header, header host, valid header, invalid header, validate header,
			max header, max depth, max nesting, depth limit, nesting limit, size limit, body limit, max content length, max body, max entity, max part, max redirect, max request, ` +
			wordConstructor + "," + wordPrototype,
		weak:  "escape, unescape, validate, validator, decode uri, unquote, max bytes, max size, has own, " + wordControl,
		hints: "input, req url, request, untrusted, payload, header, href, multipart, chunked",
	},
	{
		name: "concurrency", subject: "concurrency", points: 18,
		strong: "mutex, rwlock, semaphore, ^synchronized, unlock(, lock(, with lock, with self lock, lock acquire, compare and swap, compare exchange, wait group, thread pool, threading, pthread, select for update",
		weak:   "atomic, thread, lock, volatile, concurrent, ^chan, ^go func",
	},
	{
		// Its terms count only in infrastructure files and configuration, apart from the hazards.
		name: infrastructure, subject: "infrastructure", points: 25,
		hazards: `privileged true, privilege escalation true, host network true, host pid true, run as non root false, run as user 0, docker sock, publicly accessible true,
			acl public read, deletion protection false, force destroy true, skip final snapshot true, encrypted false, action «*», principal «*», cluster admin, prevent destroy false`,
		strong: `^resource, ^module, iam, policy, security group, security context, cidr, ingress, egress, firewall, service account, role, secret, capabilities, cap add, host path,
			^user, ^expose, ^entrypoint, port, volume, load balancer, kms, bucket, retention, backup, ^kind`,
	},
	{name: dependencies, subject: "dependencies", points: 6},
}
