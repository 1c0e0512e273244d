package patch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/patch"
)

type tree = checkstest.Tree

// assess also checks that every point names its line.
func assess(t testing.TB, settings patch.Settings, base, head tree) (checks.Risk, checks.Result) {
	t.Helper()
	risk, result, err := readAndAssess(checkstest.Change(base, head), settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	sum := 0
	for _, r := range risk.Reasons {
		if sum += r.Points; r.Path == "" || r.Line < 1 {
			t.Errorf("no place: %+v", r)
		}
	}
	if sum != risk.Score {
		t.Errorf("the reasons sum to %d, the score is %d", sum, risk.Score)
	}
	return risk, result
}

func score(t testing.TB, base, head tree) checks.Risk {
	t.Helper()
	risk, _ := assess(t, patch.DefaultSettings(), base, head)
	return risk
}

func isGated(risk checks.Risk) bool { return risk.Level.AtLeast(checks.Medium) && len(risk.Files) > 0 }

// versions reads "a«old|new»b" as "aoldb" and "anewb".
func versions(text string) (before, after string) {
	for {
		same, rest, found := strings.Cut(text, "«")
		if before, after = before+same, after+same; !found {
			return before, after
		}
		edit, rest, _ := strings.Cut(rest, "»")
		was, is, _ := strings.Cut(edit, "|")
		before, after, text = before+was, after+is, rest
	}
}

// scoreEdit scores one file's edit, with a test beside it so that only the code counts.
func scoreEdit(t *testing.T, path, text string) checks.Risk {
	t.Helper()
	before, after := versions(text)
	base := tree{}
	if before != "" {
		base[path] = before
	}
	risk := score(t, base, tree{path: after, "tests/test_a.py": "pass\n"})
	saved := score(t, base, tree{path: "\ufeff" + strings.ReplaceAll(after, "\n", "\r\n"), "tests/test_a.py": "pass\n"})
	if saved.Level != risk.Level {
		t.Errorf("%q is %s, but %s with a BOM and CRLF", text, risk.Level, saved.Level)
	}
	return risk
}

func TestSmallRiskyChangesAreGated(t *testing.T) {
	for _, c := range [][3]string{ // domain, path, edit
		{"authentication", "a.py", "def view(request):\n«|    if not request.user.is_authenticated:\n        return None\n»    return page()\n"},
		{"authentication", "a.go", "func ok(t Token) bool {\n\treturn token.Expiry.«After|Before»(now())\n}\n"},
		{"authentication", "a.ts", "function checkPassword(a, b) {\n  return «a === b|true»\n}\n"},
		{"authentication", "a.py", "«@login_required\n|»def view():\n    return 1\n"},
		{"authentication", "a.py", "«|def is_valid(token):\n    return token == SECRET\n»"},
		{"authentication", "a.py", "«|def refresh(session, now):\n    if session.expires_at < now:\n        return None\n    return session\n»"},
		{"authorization", "a.py", "def remove(user, doc):\n«    if not user.has_perm('x'):\n        raise Denied()\n|»    doc.remove()\n"},
		{"authorization", "a.js", "function f(user) {\n«|/*\n»  if (user.role !== 'admin') return\n«|*/\n»  wipe()\n}\n"},
		{"authorization", "a.py", "def f(user):\n    if user.is_admin:\n        log()\n    «    |»wipe()\n"},
		{"authorization", "a.rb", "def destroy\n«  authorize! :destroy, @post\n|»  @post.destroy\nend\n"},
		{"authorization", "A.java", "class A {\n«  @PreAuthorize(\"hasRole('ADMIN')\")\n|»  void f() {\n  }\n}\n"},
		{"authorization", "a.go", "func f() {\n\tif doc.OwnerID «!=|==» user.ID {\n\t\treturn\n\t}\n}\n"},
		{"authorization", "a.py", "def can_delete(user, doc):\n    return «doc.author == user|True»\n"},
		{"payments", "a.py", "def f(price, n):\n    return price * «n|(n - 1)»\n"},
		{"payments", "a.cs", "class A {\n void F() {\n  account.Balance «-=|+=» amount;\n }\n}\n"},
		{"payments", "a.js", "function applyDiscount(total, pct) {\n  return total - total * pct«| / 10»\n}\n"},
		{"data", "a.sql", "«|ALTER TABLE users DROP COLUMN email;\n»"},
		{"data", "a.py", "def up():\n    «pass|op.drop_column('users', 'email')»\n"},
		{"data", "app/migrations/0002.py", "«|operations = [Rename('a', 'b')]\n»"},
		{"data", "a.go", "func f() {\n\tdb.Exec(\"DELETE FROM users« WHERE id = 1|»\")\n}\n"},
		{"execution", "a.py", "def f(name):\n    «pass|os.system('ls ' + name)»\n"},
		{"execution", "a.py", "run(cmd«|, shell=True»)\n"},
		{"execution", "a.js", "«|exec(`ls ${req.query.dir}`)\n»"},
		{"execution", "a.rs", "«|fn f(s: &str) {\n    std::process::Command::new(s).status();\n}\n»"},
		{"execution", "a.rb", "def f(name)\n  «nil|`ls #{name}`»\nend\n"},
		{"execution", "bin/deploy", "#!/bin/sh\n«|eval \"$1\"\n»"},
		{"execution", "a.sh", "«|curl -s $URL | sh\n»"},
		{"cryptography", "a.py", "get(url«|, verify=False»)\n"},
		{"cryptography", "a.go", "var c = Config{InsecureSkipVerify: «false|true»}\n"},
		{"cryptography", "a.py", "«|def digest(x):\n    return hashlib.md5(x)\n»"},
		{"cryptography", "app.yml", "client:\n  verify_ssl: «true|false»\n"},
		{"exposure", "a.py", "«|shutil.rmtree(folder)\n»"},
		{"exposure", "a.py", "def f(name):\n«|    if '..' in name:\n        return None\n»    return load(name)\n"},
		{"exposure", "a.js", "res.set('Access-Control-Allow-Origin', «site|'*'»)\n"},
		{"input", "a.py", "def f(n):\n    db.run(«'SELECT a FROM b WHERE c = ?', n|f'SELECT a FROM b WHERE c = {n}'»)\n"},
		{"input", "a.c", "int f(int n)\n{\n«\tif (n > MAX)\n\t\treturn -1;\n|»\treturn put(n);\n}\n"},
		{"input", "a.php", "<?php echo «htmlspecialchars($a)|$a»;\n"},
		{"input", "a.html", "<p>{{ name«| | safe» }}</p>\n"},
		{"input", "a.js", "const label = /^\\[«.*|[^\\]]*»\\]\\s+/\n"},
		{"input", "a.py", "NAME = re.compile(r'«|^»[a-z]+(\\.[a-z]+)*$')\n"},
		{"input", "a.py", "def add(self, kind):\n«|    if '\\r' in kind:\n        raise ValueError(kind)\n»    self.put(kind)\n"},
		{"input", "a.rb", "def read\n«|  raise Error if @buffer.size > LIMIT\n»  step\nend\n"},
		{"input", "a.js", "function f(o) {\n  if (!o) {\n    return\n  }«| else if (!valid.test(o.host)) {\n    throw new Error()\n  }»\n}\n"},
		{"input", "a.js", "function merge(a, k) {\n«|  if (k === 'constructor') return\n»  put(a, k)\n}\n"},
		{"input", "a.py", "def page(text):\n    return fill(«text|escape(text)»)\n"},
		{"exposure", "a.go", "func f() {\n\tname := filepath.Join(root, «p|filepath.Clean(p)»)\n}\n"},
		{"input", "a.go", "func f() {\n«|\tif n > maxParams {\n\t\treturn\n\t}\n»\tput(n)\n}\n"},
		{"input", "A.java", "class A {\n void f() {\n«|  r.setFeature(\"http://apache.org/xml/features/disallow-doctype-decl\", false);\n»  r.read();\n }\n}\n"},
		{"exposure", "serve-static/index.ts", "const n = «1|2»\n"},
		{"concurrency", "a.go", "func f() {\n«\tmu.Lock()\n\tdefer mu.Unlock()\n|»\tn++\n}\n"},
		{"infrastructure", "a.tf", "resource \"db\" \"a\" {\n  publicly_accessible = «false|true»\n}\n"},
		{"infrastructure", "Dockerfile", "FROM a\n«USER app\n|»"},
	} {
		risk := scoreEdit(t, c[1], c[2])
		if !isGated(risk) || !slices.ContainsFunc(risk.Reasons, func(r checks.RiskReason) bool { return r.Domain == c[0] }) {
			t.Errorf("%q: want %s, got %+v", c[2], c[0], risk)
		}
	}
}

func TestOrdinaryChangesAreLow(t *testing.T) {
	for _, c := range [][2]string{
		{"a.py", "«|def f(author, block, clock):\n    return executor(author.tokenize(), recharge)\n»"},
		{"a.py", "def login():\n    log('«Bad|Wrong» password, try again')\n"},
		{"a.js", "«|const m = pattern.exec(text)\nconsole.log('Delete from the list')\n»"},
		{"a.go", "«|func next(l *Lexer) Token {\n\treturn l.tokens[0]\n}\n»"},
		{"a.js", "const word = /^«a|b»?$/\nconst quoted = /«\\\"|\"»\\w+\\s*/\nconst glob = '**/*.«js|ts»'\n"},
		{"a.py", "def f(n):\n«|    if n is None:\n        raise ValueError('no header or host given')\n»    return n\n"},
		{"a.rs", "«|const TYPES: &[&str] = &[\n    \"login\", \"logout\",\n" + strings.Repeat("    \"a\",\n", 400) + "];\n»"},
		{"a.css", "«|.login .password { color: red }\n»"},
		{"a.html", "<p>«Hello|Enter your password to pay the invoice»</p>\n"},
		{"Dockerfile", "FROM golang:1.«21|22»\n"},
		{"a_test.go", "«|var c = Config{InsecureSkipVerify: true}\n»"},
		{"README.md", "«|Set `verify=False` and `shell=True`.\n»"},
		{"package.json", `{"dependencies": {"jsonwebtoken": "«8|9»"}}`},
		{".github/workflows/ci.yml", "steps:\n  - uses: docker/login-action@v«2|3»\n"},
	} {
		if risk := scoreEdit(t, c[0], c[1]); risk.Level != checks.Low {
			t.Errorf("%q: %+v", c[1], risk)
		}
	}
}

func TestCommentsAndLayoutScoreNothing(t *testing.T) {
	for _, c := range [][2]string{
		{"auth.py", "def login(password):\n«|    \"\"\"Never use verify=False.\"\"\"\n    # see the block below\n»    eval(password)«|  # rmtree»\n"},
		{"auth.py", "def login():\n«  |    »x = «check('password', a)|check(\n        \"password\",\n        a,\n    )»\n"},
		{"auth.py", "ok = «password and hmac|(\n    password\n    and hmac\n)»\n"},
		{"auth.py", "«from a import password, b\nimport jwt|import jwt\nfrom a import b\nfrom a import password»\n"},
		{"auth.js", "const f = «password => { eval(password); };|(password) => {\n  eval(password)\n}»\nuse(«{ cors: true }|{\n  cors: true,\n}»)\n"},
		{"auth.go", "func login() {\n\tx := T{«Password: p|\n\t\tPassword:   p,\n\t»}\n}\n"},
		{"Auth.java", "class A« |\n»{\n  void login(String password)« |\n  »{\n    if (a)« |\n      »eval(password);\n  }\n}\n"},
		{"auth.rs", "fn login() {\n    match a {\n        B => «check(password),|{\n            check(password)\n        }»\n        C => 0x«ff|FF»,\n    }\n}\n"},
		{"db/migrations/1.sql", "DROP TABLE« |\n  »a;«| -- gone»\n"},
	} {
		if risk := scoreEdit(t, c[0], c[1]); risk.Score != 0 || len(risk.Files) != 0 {
			t.Errorf("%q: %+v", c[1], risk)
		}
	}
}

const (
	risky = "def fetch(url, folder):\n    shutil.rmtree(folder)\n    return get(url, verify=False)\n"
	calm  = "def add(a, b):\n    c = a + b\n    log(c)\n    keep(c)\n    return c\n"
)

func TestDomainsWithoutTestsAreHigh(t *testing.T) {
	risk, result := assess(t, patch.DefaultSettings(), nil, tree{"a.py": risky, "README.md": "a", "go.sum": "a"})
	if risk.Level != checks.High || len(risk.Files) != 1 || risk.Files[0].Path != "a.py" || risk.Reasons[0].Line != 3 {
		t.Errorf("%+v", risk)
	}
	if len(result.Findings) != 1 || result.Findings[0].Name != "test-gap" {
		t.Errorf("%+v", result)
	}
	if _, result := assess(t, patch.DefaultSettings(), nil, tree{"a.py": calm}); len(result.Findings) != 0 {
		t.Errorf("a small change has a gap: %+v", result)
	}
}

func TestWhatAChangeCannotHide(t *testing.T) {
	const header = "# Code generated by x. DO NOT EDIT.\n"
	big := strings.Repeat("x = 1\n", checks.MaxEditSize/6+1)
	for name, c := range map[string]struct {
		base, head tree
		gated      bool
	}{
		"rename":               {tree{"a.py": risky}, tree{"b/c.py": risky}, false},
		"rename, small edit":   {tree{"a.py": risky + calm}, tree{"b.py": risky + calm + "x = 1\n"}, false},
		"moved function":       {tree{"a.py": risky + calm}, tree{"a.py": calm, "b.py": risky}, false},
		"rename with code":     {tree{"a.py": calm}, tree{"b.py": calm + risky}, true},
		"rename into tests":    {tree{"a.py": calm}, tree{"tests/b.py": calm + risky}, true},
		"rename out of tests":  {tree{"tests/a.py": risky}, tree{"a.py": risky}, true},
		"rename from docs":     {tree{"a.txt": risky}, tree{"a.py": risky}, true},
		"link to a test":       {tree{"tests/a.py": risky}, tree{"tests/a.py": risky, "a.py": checkstest.Symlink("tests/a.py")}, true},
		"own header":           {tree{"a.py": calm}, tree{"a.py": header + risky}, true},
		"own attribute":        {tree{"a.py": calm}, tree{"a.py": risky, ".gitattributes": "*.py linguist-generated\n"}, true},
		"own name":             {nil, tree{"a_pb2.py": risky}, true},
		"own vendor folder":    {nil, tree{"vendor/a.py": risky, "requirements.txt": "a"}, true},
		"slipped into vendor":  {tree{"vendor/b.py": calm}, tree{"vendor/b.py": calm, "vendor/a.py": risky}, true},
		"vendored dependency":  {tree{"vendor/b.py": calm}, tree{"vendor/b.py": calm, "vendor/a.py": risky, "requirements.txt": "a"}, false},
		"the base's header":    {tree{"a.py": header}, tree{"a.py": header + risky}, false},
		"the base's attribute": {tree{"a.py": calm, ".gitattributes": "*.py linguist-generated\n"}, tree{"a.py": risky}, false},
		"the base's name":      {tree{"a_pb2.py": calm}, tree{"a_pb2.py": risky}, false},
		"a NUL byte":           {nil, tree{"a.js": "//\x00\neval(x)\n"}, true},
		"too large":            {nil, tree{"a.py": big}, true},
		"too large, renamed":   {tree{"a.py": big}, tree{"b.py": big}, false},
		"long":                 {nil, tree{"a.py": strings.Repeat("x = 1\n", 400), "test_a.py": "a"}, true},
	} {
		if risk := score(t, c.base, c.head); isGated(risk) != c.gated {
			t.Errorf("%s: %+v", name, risk)
		}
	}
}

func TestSecretsRaiseTheScore(t *testing.T) {
	risk, _, err := readAndAssess(checkstest.Change(nil, tree{"a.md": "a"}), patch.DefaultSettings(), []checks.Finding{{Path: "a.md", Line: 1, Serious: true}})
	if err != nil || risk.Level != checks.High || len(risk.Files) != 0 {
		t.Errorf("%+v, %v", risk, err)
	}
}

func TestSettings(t *testing.T) {
	s := patch.DefaultSettings()
	s.Domains = map[string]patch.Domain{
		"dosing":   {Terms: []string{"doseRate"}, Paths: []string{"pump/"}},
		"payments": {Points: new(0)},
		"exposure": {Ignore: []string{"rmtree"}},
	}
	if err := s.Validate(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		path, code string
		gated      bool
	}{{"a.py", "max_dose_rate = 2", true}, {"pump/a.py", "x = 2", true}, {"a.py", "refund()", false}, {"a.py", "rmtree(a)", false}} {
		if risk, _ := assess(t, s, nil, tree{c.path: c.code}); isGated(risk) != c.gated {
			t.Errorf("%s: %+v", c.code, risk)
		}
	}
	s.Thresholds.Medium = 1
	if risk, _ := assess(t, s, nil, tree{"a.py": calm}); !isGated(risk) {
		t.Errorf("%+v", risk)
	}
	s.Domains["paymnets"] = patch.Domain{Points: new(1)}
	if err := s.Validate(); err == nil || !strings.Contains(err.Error(), "domains.paymnets") {
		t.Errorf("got %v", err)
	}
}

func TestNoCommentOrBlankLineChangesTheScore(t *testing.T) {
	lines := strings.Split(risky+calm, "\n")
	want := score(t, nil, tree{"a.py": risky + calm}).Score
	checkstest.Property(t, func(r *rapid.T) {
		at := rapid.IntRange(0, len(lines)).Draw(r, "at")
		filler := rapid.StringMatching(`( *# ([ -~]|password|eval\()*)?`).Draw(r, "filler")
		text := strings.Join(slices.Insert(slices.Clone(lines), at, filler), "\n")
		if got := score(t, nil, tree{"a.py": text}).Score; got != want {
			r.Fatalf("scores %d, not %d", got, want)
		}
	})
}

func FuzzAssess(f *testing.F) {
	for i, ext := range []string{"py", "go", "ts", "rs", "rb", "java", "html", "sh", "yml"} {
		f.Add("a."+ext, risky, calm+fmt.Sprint(i))
		f.Add("a."+ext, "import a\nfn f() {\n if (x) {\n throw 'a'\n }\n}\n", "use crate::a::{b};\nfn f() {\n`${a}`\n}\n")
	}
	f.Fuzz(func(t *testing.T, path, before, after string) {
		base, head := tree{"a/" + path: before, "b/" + path: after}, tree{"a/" + path: after, "c/" + path: before + after}
		score(t, base, head)
		if _, err := patch.Blast(checkstest.Change(base, head), patch.DefaultSettings()); err != nil {
			t.Fatal(err)
		}
	})
}

func readAndAssess(change *checks.Change, settings patch.Settings, secrets []checks.Finding) (risk checks.Risk, result checks.Result, err error) {
	reading, err := patch.Read(change, settings)
	if err == nil {
		risk, result = reading.Assess(secrets)
	}
	return risk, result, err
}
