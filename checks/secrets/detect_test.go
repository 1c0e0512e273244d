package secrets

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

const begin, finish = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"

// sample is a file, and the rules that find something in it.
type sample struct{ path, content, want string }

func samples() []sample {
	escapedKey := strings.ReplaceAll(fill(begin+"\n«k»\n"+finish), "\n", `\n`)
	return []sample{
		{"a.go", `t := "«g»"`, "github-pat"},
		{"a_test.go", `t := "«g»"`, "github-pat"},
		{"a.go", `t := "ghp_«a36»"`, "github-pat"},
		{"a_test.go", `t := "ghp_«a36»"`, "github-pat?"},
		{"a.py", `connect("AKIA«u16»", "«a40»")`, "aws-access-token aws-secret-access-key"},
		{"a.txt", "id AKIA«u16».", "aws-access-token"},
		{"log.json", `{"out": "id\nAKIA«u16»"}`, "aws-access-token"},
		{"a.py", `k = "sk-ant-api03-«a93»AA"`, "anthropic-api-key"},
		{"a.py", `k = "sk-ant-oat01-«a95»"`, "anthropic-token"},
		{"a.py", `k = "sk-proj-«a120»"`, "openai-project-key"},
		{"a.py", `k = "sk-«h32»"`, "ai-provider-key"},
		{"a.py", `k = "sk_live_«a24»"`, "stripe-access-token"},
		{"a.py", `k = "sk_test_«a24»"`, "stripe-access-token?"},
		{"a.py", `datadog_app_key = "«h40»"`, "datadog-application-key"},
		{"package-lock.json", `"resolved": "https://npm_«a36»@registry.corp.io/a.tgz"`, "npm-access-token"},
		{"yarn.lock", `resolved "https://ci:«a20»@npm.corp.io/a.tgz"`, "url-password"},
		{"node_modules/a/index.js", `"«g»"`, "github-pat"},
		{"logo.png", "\x89PNG\x00\x00npm_«a36»\x00\x01", "npm-access-token"},
		{".env", "\x00\nAPI_TOKEN=«a32»\n", "assigned-secret"},

		{"a.py", `Bot("7«d9»:AA«a32»-")`, "telegram-bot-token"},
		{"a.py", `Client("tskey-api-«a17»-«a33»")`, "tailscale-key"},
		{"a.py", `Client("dp.st.prd.«a43»")`, "doppler-token"},
		{"a.py", `Client("sqa_«h40»")`, "sonarqube-token"},
		{"a.py", `Client("«h32»-us14")`, "mailchimp-key"},
		{"a.py", `Client("secret_«a43»")`, "notion-secret"},
		{"a.py", `Client("cloudinary://«d15»:«a27»@shop")`, "cloudinary-url"},
		{"a.py", `Client("AIza«a35»")`, "gcp-api-key"},
		{"app/google-services.json", `{"current_key": "AIza«a35»"}`, "gcp-api-key?"},
		{"a.js", `init({ apiKey: "AIza«a35»", authDomain: "shop.io" })`, "gcp-api-key?"},

		{"A.java", `load("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC«a200»")`, "bare-private-key?"},
		{"A.java", "/**\n * " + strings.ReplaceAll(begin+"\n«a64»\n"+finish, "\n", "\n * "), "private-key?"},
		{"notes.txt", begin + "\n«k»\n" + finish, "private-key"},
		{"id_rsa", begin + "\n«k»\n" + finish, "private-key"},
		{"cut.pem", begin + "\n«k»\n", "private-key"},
		{"old.pem", begin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,«h32»\n\n«k»\n" + finish, "private-key"},
		{"sa.json", `{"private_key": "` + escapedKey + `"}`, "private-key"},
		{"A.java", `"` + strings.ReplaceAll(escapedKey, `\n`, "\\n\" +\n    \"") + `"`, "private-key"},
		{"testdata/tls.key", begin + "\n«k»\n" + finish, "private-key?"},
		{"benchmarks/tls.key", begin + "\n«k»\n" + finish, "private-key?"},
		{"a.ppk", "PuTTY-User-Key-File-3: ssh-rsa\nPrivate-Lines: 3\n«k»\nPrivate-MAC: «h40»", "private-key"},
		{"ta.key", "-----BEGIN OpenVPN Static key V1-----\n«h32»\n«h33»\n-----END OpenVPN Static key V1-----", "private-key"},
		{"jwks.json", `{"kty": "EC", "d": "«a43»"}`, "json-web-key?"},
		{"release.p12", "\x30\x82\x09\x01\x02\x01\x03«a80»", "key-store"},
		{"upload.jks", "\xfe\xed\xfe\xed\x00\x00\x00\x02«a80»", "key-store"},

		{"config/master.key", "«h32»\n", "credential-file"},
		{".vault_pass", "«p»\n", "credential-file?"},
		{".pgpass", "db:5432:app:app:«w»\n", "credential-file"},
		{".htpasswd", "admin:$apr1$«a8»$«a22»\n", "password-hash"},
		{"dump.sql", "(1, '$2y$12$«a53»')", "password-hash?"},
		{".netrc", "machine a.io login me password «p»", "password"},
		{".npmrc", "_auth = " + encode(fill("me:«p»")), "authorization"},
		{"secret.yaml", "kind: Secret\ndata:\n  username: YWRtaW4=\n  db: " + encode(fill("«p»")), "kubernetes-secret"},

		{"a.py", `url = "postgres://app:«p»@db.corp.io/app"`, "url-password"},
		{"a.py", `url = "postgres://app:«p»@localhost/app"`, "url-password?"},
		{"README.md", `postgres://app:«p»@db.corp.io/app`, "url-password?"},
		{"a.go", `dsn := "app:«a20»@tcp(db:3306)/app"`, "url-password"},
		{"A.cs", `c = "Server=db;User Id=sa;Password=«p»;";`, "password?"},
		{"a.sh", `curl -H "Authorization: Bearer «a40»" $URL`, "authorization"},
		{"views/api-docs/start.php", `curl -H "Authorization: Token «a40»"`, "authorization?"},
		{"a.sh", "curl -s \\\n  -u me:«p» $URL", "command-password?"},
		{"a.sh", "mysql -u root -p«p» app", "command-password?"},
		{"a.sh", "deploy --password «p»", "password?"},
		{"a.sql", "CREATE USER app IDENTIFIED BY '«p»';", "password?"},
		{"a.js", `db.login("me", "«p»")`, "password?"},

		{".env", "DB_PASSWORD=«a20»", "password"},
		{".env", "DB_PASSWORD=«w»", "password?"},
		{"app.yml", "client_secret: «a32»", "assigned-secret"},
		{"app.yml", "env:\n- name: DB_PASSWORD\n  value: «p»", "password?"},
		{"app.yml", "api_key: >-\n  «a32»", "assigned-secret?"},
		{"a.ts", `const apiKey: string = "«a32»"`, "assigned-secret?"},
		{"a.ts", "const accessToken =\n  '«a32»'", "assigned-secret?"},
		{"a.ts", `const s = process.env.JWT_SECRET || "«a32»"`, "assigned-secret?"},
		{"a.py", `os.environ["API_KEY"] = "«a32»"`, "assigned-secret?"},
		{"a.php", `define('DB_PASSWORD', '«p»');`, "password?"},
		{"A.java", `source.setPassword("«p»");`, "password?"},
		{"a.xml", `<password>«p»</password>`, "password?"},
		{"web.config", `<add key="SmtpPassword" value="«p»"/>`, "password?"},
		{"Info.plist", "<key>API_KEY</key>\n<string>«a32»</string>", "assigned-secret?"},
		{"Dockerfile", "ENV DB_PASSWORD «p»", "password?"},
		{"vars.tf", "variable \"db_password\" {\n  type    = string\n  default = \"«p»\"\n}", "password?"},
		{"stack.yml", "DBPassword:\n  Type: String\n  Default: «p»\nSize:\n  Default: t3.micro", "password?"},
		{"export.csv", "name,url,username,password\nbank,https://bank.io,me,«p»\n", "credential-file?"},
		{"a.js", `const mapsKey = "«a32»"`, "assigned-secret?"},
		{"app.yml", "password:\u00a0«p»", "password?"},
		{"a.py", `API_KEY_MAPS = "«a32»"`, "assigned-secret?"},
		{"a.py", `key = "«a32»"`, "assigned-secret?"},
		{"a.py", `env.str("SECRET_KEY", default="«a32»")`, "assigned-secret?"},
		{"a.bat", `setx "API_TOKEN" "«a32»"`, "assigned-secret?"},
		{"a.xml", "<key>Password</key>\n<value>«p»</value>", "password?"},
		{"app.yml", "# password: «p»", "password?"},
		{"redis.conf", "requirepass «p»", "password?"},

		{"a.yml", "blob: " + encode(fill("«g»")), "github-pat"},
		{"a.yml", "blob: " + encode(encode(fill("t=«g»\n"))), "github-pat"},
		{"kubeconfig", "client-key-data: " + encode(fill(begin+"\n«k»\n"+finish)), "private-key"},
		{"a.yml", "blob: " + encode(fill("«g» ")+githubToken(9)), "github-pat github-pat"},
	}
}

func TestTextMayEndOrStartAnywhere(t *testing.T) {
	for _, c := range samples() {
		content := []byte(fill(c.content))
		for i := range content {
			for _, part := range [][]byte{content[:i:i], content[i:]} {
				hits := find(part, newFileKind(c.path))
				for k, h := range hits {
					if h.start > h.end || h.end > len(part) || excerpt(part, hits, k) == "" && h.rule != rulePrivateKey && h.rule != ruleKeyStore {
						t.Errorf("%q gives %+v", part, h)
					}
				}
			}
		}
	}
}

func TestFindsEachKind(t *testing.T) {
	for _, c := range samples() {
		content := fill(c.content)
		for form, saved := range map[string]string{"plain": content, "CRLF": strings.ReplaceAll(content, "\n", "\r\n")} {
			findings := scanFile(t, c.path, saved)
			if got := names(findings); got != c.want {
				t.Errorf("%s (%s): %q gives %q, want %q", c.path, form, content, got, c.want)
			}
			for _, slot := range slots.FindAllString(c.content, -1) {
				if value := fill(slot); len(value) >= 9 && strings.Contains(fmt.Sprintf("%+v", findings), value[:9]) {
					t.Errorf("%s: a finding shows the secret: %+v", c.path, findings)
				}
			}
		}
	}
}

func TestStaysQuiet(t *testing.T) {
	for _, c := range [][2]string{
		{"a.py", `k = "AKIAIOSFODNN7` + `EXAMPLE"; aws_secret_access_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCY` + `EXAMPLEKEY"`},
		{"a.py", `t = "ghp_` + strings.Repeat("x", 36) + `"`},
		{"a.py", `t = "ghp_abcdefghijklmnopqrstuvwxyz0123456789"`},
		{"a.py", `t = "sk-ant-api03-your-api-key-goes-here-please-replace-this-value"`},
		{"a.py", `token = "eyJhbGciOiJIUzI1NiJ9.` + strings.TrimRight(encode(`{"sub":"1","name":"John Doe"}`), "=") + `.«a43»"`},
		{"a.py", `password = os.environ["PASSWORD"]; token = get_token(user2name, 12345678)`},
		{"a.go", `privateKey = ed25519PrivateKeyBytes`},
		{"a.go", `const header = "` + begin + `" // then the body, then ` + finish},
		{"a.go", `// the node identified by 'parent_2'`},
		{"a.js", `{ key: "«h32»", cacheKey: "«a32»", publicKey: "«a44»", nextPageToken: "«a30»" }`},
		{"a.js", `const PASSWORD = "password", resetPassword = "RESET_PASSWORD", password = "auth.password.label"`},
		{"a.js", `api_key = "pk_live_«a24»"`},
		{"a.css", "url(data:image/png;base64,«a300»/EAAA«a40»+«a301»)"},
		{"a.yml", "password: ${DB_PASSWORD}\nsecret: '{{ vault_secret }}'\ntoken: ${{ secrets.TOKEN }}\npwd: !vault |\napi_key: <your key>"},
		{"a.yml", "password: ENC[AES256_GCM,data:«a30»]\npassword_file: /run/secrets/db1\nsecretName: tls-2024\npassword: null"},
		{"a.yml", "kind: ConfigMap\ndata:\n  seed: «a30»\n---\nkind: Secret\ndata:\n  password: ${PASSWORD}"},
		{"stack.yml", "DBPassword:\n  Type: String\nSize:\n  Default: db.t3.micro\nother_password: $$PASSWORD"},
		{"nginx.conf", "proxy_pass backend:8080;\nfastcgi_pass unix:/run/php8.sock;"},
		{"a.go", `if s := "password=" + value; !strings.Contains(value, "$") { u = "?pwd="+pwd2+"&a" }`},
		{"a.go", `askPassword, withPassword := "Password:", ""; withPassword = "--password="`},
		{"run.sh", "# What has to pass: formatting, then tests.\n# The password: whatever was typed"},
		{"compose.yml", "POSTGRES_PASSWORD: postgres\nDATABASE_URL: postgres://app:app@db/app"},
		{".env.example", "DB_PASSWORD=«p»\nAPI_KEY=your-api-key-here"},
		{"locales/de.json", `{"password": "Kennwort", "newPassword": "Neues Kennwort"}`},
		{"README.md", "https://user:password@example.com, `curl -u me:$TOKEN`, password: see below"},
		{"docs/config.md", `SECRET_KEY = "«h64»"`},
		{"a_test.go", `login("me", "«p»"); password := "«p»"`},
		{"package-lock.json", `"js-tokens": "^4.0.0", "integrity": "sha512-«a86»=="`},
		{"a.sh", "mkdir -p out2/dir; docker run -u 1000:1000 -p 8080:80 app; git clone ssh://git@host.io/a"},
		{"secrets.ejson", `{"client_secret": "EJ[1:«a43»=:«a32»:«a50»]"}`},
		{"sealed.yml", "kind: SealedSecret\nspec:\n  encryptedData:\n    client_secret: AgB«a700»"},
		{"a.kt", `val userAndPassword = "$username:$password"; val field = if (a) b ? "passcode" : "recoveryCode"`},
		{"a.py", `SECRET_ID_MAIN = "«a32»"; TOKEN_ALPHABET = "«a40»"; key = "«h40»"`},
		{"a_test.py", `parse("http://foo:pass1%40bar%3Apass2@baz/path")`},
		{"a.sh", "git clone https://$TOKEN:x-oauth-basic@github.com/a/b; docker build --secret id=BUNDLE__DEV ."},
		{"values.yaml", "# password: «w»"},
		{"chart/ci/db-values.yaml", "password: «p»"},
		{"chart/_helpers.tpl", "{{- $password := index .Values.users $user }}"},
		{"package.json", `{"@inquirer/password": "^5.1.2"}`},
		{"main.tf", `cluster_auth_base64 = "` + encode(fill("-----BEGIN CERTIFICATE-----\n«k»")) + `"`},
		{"a.rs", `r.header("sec-websocket-key", "«a22»==")`},
		{"a.test.ts", `"eyJhbGciOiJIUzI1NiJ9.` + strings.TrimRight(encode(`{"message":"hello world"}`), "=") + `.«a43»"`},
		{"mvnw", `case "${MVNW_PASSWORD:+has-password}" in`},
		{"routes.rb", `post "/hooks/:secret" => "web_requests#handle"`},
		{"nsswitch.conf", "passwd: compat"},
		{"ca.der", "\x30\x82\x03\x01\x30\x82\x02«a80»"},
		{"id_rsa.pub", "ssh-rsa «a200» me@host"},
	} {
		if findings := scanFile(t, c[0], fill(c[1])); len(findings) > 0 {
			t.Errorf("%s: %q gives %s", c[0], fill(c[1]), names(findings))
		}
	}
}

func TestRepetitionHidesNothing(t *testing.T) {
	for _, unit := range []string{"glpat-", "twitter", ";pwd=", "pwd:-", "pbkdf2_sha", " -p"} {
		filler := strings.Repeat(unit, 2000)
		if got := names(scanFile(t, "a.conf", filler+fill(" glpat-«a20» ")+filler)); !strings.Contains(got, "gitlab-pat") {
			t.Errorf("amid %q: %q", unit, got)
		}
	}
}

func utf16(s string, bigEndian bool) string {
	var b strings.Builder
	for _, r := range s {
		pair := []byte{byte(r), byte(r >> 8)}
		if bigEndian {
			pair[0], pair[1] = pair[1], pair[0]
		}
		b.Write(pair)
	}
	return b.String()
}

func TestEncodingsHideNothing(t *testing.T) {
	content := fill("# 上\r\nt = «g»")
	want := scanFile(t, "a.ps1", content)
	if len(want) != 1 || want[0].Line != 2 {
		t.Fatalf("plain text gives %+v", want)
	}
	for name, saved := range map[string]string{
		"UTF-8 with a mark":         "\ufeff" + content,
		"UTF-16":                    utf16("\ufeff"+content, false),
		"UTF-16, big-endian":        utf16("\ufeff"+content, true),
		"UTF-16 without a mark":     utf16(fill("#\nt = «g»"), false),
		"the same, big-endian":      utf16(fill("#\nt = «g»"), true),
		"UTF-16 appended to UTF-8":  "# notes\n" + utf16(fill("t = «g»\r\n"), false),
		"UTF-8 appended to UTF-16":  utf16("\ufeff#\n", false) + fill("t = «g»\n"),
		"a line of three megabytes": "\n" + strings.Repeat("var a=1;", 3<<17) + fill(`t="«g»"`),
	} {
		got := scanFile(t, "a.ps1", saved)
		if len(got) != 1 || got[0].Line != 2 || got[0].Fingerprint != want[0].Fingerprint || len(got[0].Excerpt) > 200 ||
			strings.Contains(got[0].Excerpt, "ghp_") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestRedact(t *testing.T) {
	for template, want := range map[string]string{
		"git push https://«g»@github.com/a/b":     "git push https://[redacted]@github.com/a/b",
		"DB_PASSWORD=«p» make test":               "DB_PASSWORD=[redacted] make test",
		`{"text":"A=1\nAPI_TOKEN=«a32»\nB=2"}`:    `{"text":"A=1\nAPI_TOKEN=[redacted]\nB=2"}`,
		`{"text":"{\"password\": \"«p»\"}"}`:      `{"text":"{\"password\": \"[redacted]\"}"}`,
		"echo " + encode(fill("«g»")) + " | sh":   "echo [redacted] | sh",
		begin + "\n«k»\n" + finish:                begin + "[redacted]\n\n\n\n" + finish,
		"go test ./... -run TestPassword -v":      "go test ./... -run TestPassword -v",
		"token = next_token(lexer)\nkey: sort_by": "token = next_token(lexer)\nkey: sort_by",
	} {
		got := Redact(fill(template))
		if got != want || Redact(got) != got {
			t.Errorf("Redact(%q) = %q, and then %q; want %q", fill(template), got, Redact(got), want)
		}
	}
	if !Contains(fill("x «g» y")) || Contains(fill("password: «p»")) {
		t.Error("Contains should report confident secrets alone")
	}
}

func TestExcerptMasksItsNeighbours(t *testing.T) {
	findings := scanFile(t, "a.csv", fill("me,«g»,«a24»,"+githubToken(8)+",end"))
	for _, f := range findings {
		if want := "me,[redacted],[redacted],[redacted]"; !strings.Contains(want+",end", strings.Trim(f.Excerpt, "…")) {
			t.Errorf("excerpt %q", f.Excerpt)
		}
	}
	if len(findings) != 2 {
		t.Errorf("got %s", names(findings))
	}
}

func TestRulesAreDistinctAndDescribed(t *testing.T) {
	seen := map[checks.RuleID]bool{}
	for _, r := range Rules() {
		if seen[r.ID] || r.ID.Family() != checks.FamilySecret || r.Summary == "" || r.Before == "" {
			t.Errorf("rule %+v", r)
		}
		seen[r.ID] = true
	}
	if len(seen) < 400 {
		t.Errorf("only %d rules", len(seen))
	}
}
