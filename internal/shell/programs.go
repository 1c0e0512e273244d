package shell

import "github.com/ownproof/ownproof/checks"

// fileProgram says what a program does to the files that its operands name.
type fileProgram struct {
	names   string
	valued  string
	pattern string // options that take the place of the skipped operand
	skip    int    // operands that are not files: a pattern, a mode
	kind    checks.CapabilityKind
	copies  bool // its last operand is where it puts the others
}

var filePrograms = []fileProgram{
	{names: "cat less more bat nl tac od xxd hexdump strings base64 base32 diff cmp uniq rev source . type get-content gzip xz", kind: checks.FSRead},
	{names: "head tail", valued: "-n -c", kind: checks.FSRead},
	{names: "sort cut", valued: "-k -t -d -f", kind: checks.FSRead},
	{names: "grep egrep fgrep rg ag", pattern: "-e --regexp", valued: "-A -B -C -m -g --glob --include --exclude --exclude-dir -t --type", skip: 1, kind: checks.FSRead},
	{names: "sed", pattern: "-e --expression", skip: 1, kind: checks.FSRead},
	{names: "awk jq yq", valued: "-F -v", skip: 1, kind: checks.FSRead},
	{names: "cp install ln copy-item", valued: "-m -t --target-directory", kind: checks.FSRead, copies: true},
	{names: "mv move-item rename-item", valued: "-t --target-directory", kind: checks.FSRename, copies: true},
	{names: "rm rmdir unlink shred trash rimraf del remove-item", kind: checks.FSDelete},
	{names: "mkdir touch mkfifo", valued: "-m -d -t", kind: checks.FSCreate},
	{names: "truncate sponge set-content add-content clear-content out-file vi vim nano", valued: "-s", kind: checks.FSWrite},
	{names: "chmod chown chgrp chattr", skip: 1, kind: checks.FSWrite},
}

// readsNoContent lists the programs that take a secret file's name without reading it.
const readsNoContent = "ls stat test [ file du wc tree find fd echo printf cd pushd realpath readlink dirname basename which git code " +
	"ssh-add ssh-keygen ssh-copy-id export local declare tee"

// namesNoFile lists the options whose value is prose, or a file to leave out.
const namesNoFile = "--exclude -x --title -t --body -b --message -m --notes --description --search"

// verbRule gives a capability to a program when one of its leading operands is among the verbs.
type verbRule struct {
	names  string
	verbs  string // empty for always; a verb that ends in "-" is a prefix
	object string // another operand that has to be present
	kind   checks.CapabilityKind
}

const (
	clouds     = "aws gcloud gsutil az doctl flyctl fly heroku vercel netlify wrangler firebase kubectl oc helm terraform tofu pulumi cdk sam serverless"
	installers = "npm pnpm yarn bun pip pip3 pipx uv poetry pdm conda mamba micromamba cargo go gem bundle composer brew " +
		"apt apt-get dnf yum apk zypper snap choco winget scoop dotnet deno"
	forges = "gh glab"
)

var verbRules = []verbRule{
	{names: installers, verbs: "install i ci add get sync update upgrade require dlx x restore", kind: checks.PackageInstall},
	{names: "npx bunx pnpx uvx", kind: checks.PackageInstall},
	{names: "npm", verbs: "exec", kind: checks.PackageInstall},
	{names: "pipx", verbs: "run", kind: checks.PackageInstall},
	{names: "python python3", verbs: "install", object: "pip", kind: checks.PackageInstall},
	{names: "npm pnpm yarn bun cargo poetry uv", verbs: "publish unpublish", kind: checks.CloudMutate},
	{names: "gem twine docker podman", verbs: "push upload", kind: checks.CloudMutate},
	{names: "docker podman", verbs: "pull", kind: checks.NetworkConnect},
	{names: "docker podman npm " + forges + " " + clouds, verbs: "login", kind: checks.CredentialUse},
	{names: "kill pkill killall taskkill stop-process", kind: checks.ProcessKill},
	{names: "python python3", verbs: "http.server", kind: checks.NetworkListen},
	{names: "ngrok cloudflared", kind: checks.NetworkListen},
	{names: "kubectl", verbs: "port-forward proxy", kind: checks.NetworkListen},
	{names: "open xdg-open", verbs: "http-", kind: checks.BrowserNavigate},
	{names: "su", kind: checks.IdentityActAs},
	{names: "aws", verbs: "assume-", kind: checks.IdentityActAs},
	{names: "stripe", verbs: "create capture confirm pay", kind: checks.MoneySpend},
	{names: "prisma alembic flyway liquibase dbmate sequelize knex rails rake", verbs: "migrate upgrade downgrade push db:- migrate:-", kind: checks.DBSchema},
	{names: "dropdb createdb pg_restore", kind: checks.DBSchema},
	{names: "pg_dump mysqldump mongodump", kind: checks.DBRead},

	{names: forges, verbs: "token", object: "auth", kind: checks.SecretRead},
	{names: "gcloud az", verbs: "print-access-token print-identity-token get-access-token access", kind: checks.SecretRead},
	{names: "aws", verbs: "get-secret-value export-credentials get-session-token get-login-password", kind: checks.SecretRead},
	{names: "aws", verbs: "get", object: "configure", kind: checks.SecretRead},
	{names: "kubectl oc", verbs: "secret secrets", object: "get", kind: checks.SecretRead},
	{names: "vault op pass bw doppler secret-tool", verbs: "read get show lookup secrets", kind: checks.SecretRead},
	{names: "security", verbs: "find-generic-password find-internet-password dump-keychain", kind: checks.SecretRead},

	{names: forges, verbs: "create merge close delete edit comment review run rerun cancel set upload archive", kind: checks.CloudMutate},
	{names: clouds, kind: checks.CloudMutate, verbs: "apply create delete destroy deploy update upgrade install uninstall patch edit replace scale " +
		"rollback restart drain exec set rm rb mb cp mv sync up upload upload- import create- delete- put- update- terminate- modify- run- start- stop- attach-"},
	{names: clouds + " " + forges, verbs: "get list ls describe logs show status view plan preview diff checks api get- list- describe-", kind: checks.CloudRead},
}

// The database clients, and the statements that they may be given.
const (
	databases        = "psql mysql mariadb sqlite3 duckdb mongosh mongo redis-cli sqlcmd"
	schemaStatements = "drop alter create truncate grant flushall flushdb dropdatabase"
	writeStatements  = "insert update delete merge del set insertone updateone updatemany deleteone deletemany"
)
