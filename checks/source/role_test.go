package source_test

import (
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks/source"
)

func TestRole(t *testing.T) {
	for role, paths := range map[source.Role]string{
		source.RoleSource: "main.go src/latest.py src/Contest.java app/docs/view.py db/migrate/1_add.rb db/migrations/1.yaml run.SH" +
			" Makefile pkg/pods/list.go api/spec/user.go src/license.go src/test_helper.go vite.config.ts",
		source.RoleInfrastructure: "main.tf Dockerfile Dockerfile.prod k8s/app.yaml docker-compose.prod.yml",
		source.RoleTest: "a_test.go test_a.py tests/data.json src/a.spec.ts src/test/java/A.java UserTests.cs Shop.Tests/A.cs" +
			" spec/helper.rb pkg/testdata/go.mod conftest.py",
		source.RoleDocs:      "README.md LICENSE docs/conf.py notes.txt",
		source.RoleManifest:  "package.json a/go.mod requirements-dev.txt requirements/test.txt A.csproj build.gradle",
		source.RoleLockfile:  "Cargo.lock go.sum pnpm-lock.yaml",
		source.RoleCI:        ".github/workflows/test.yml .gitlab-ci.yml Jenkinsfile action.yml",
		source.RoleConfig:    "tsconfig.json .gitignore eslint.config.js .env.local",
		source.RoleGenerated: "api/a.pb.go dist/index.js a.min.js",
		source.RoleVendored:  "vendor/a/b.go web/node_modules/a/a.test.js Pods/A/a.m",
		source.RoleAsset:     "logo.png data.csv bin/tool",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := source.DefaultSettings().Role(path); got != role {
				t.Errorf("%s is %s, want %s", path, got, role)
			}
		}
	}
}

func TestSettingsWinOverTheTables(t *testing.T) {
	s := source.Settings{
		Extensions:        map[string]source.Language{".pyt": source.Python, ".css": ""},
		SourcePatterns:    []string{"vendor/ours/"},
		TestPatterns:      []string{"*_check.go", "/qa/**"},
		GeneratedPatterns: []string{"api/client/*.ts"},
	}
	if err := s.Validate(); err != nil {
		t.Fatal(err)
	}
	for path, role := range map[string]source.Role{
		"a.pyt": source.RoleSource, "a.css": source.RoleAsset, "vendor/ours/a/b.go": source.RoleSource,
		"a/b_check.go": source.RoleTest, "qa/a/b.py": source.RoleTest, "api/client/a.ts": source.RoleGenerated,
	} {
		if got := s.Role(path); got != role {
			t.Errorf("%s is %s, want %s", path, got, role)
		}
	}
}

func TestValidateNamesTheSetting(t *testing.T) {
	for want, s := range map[string]source.Settings{
		`"py" must be a dot`:        {Extensions: map[string]source.Language{"py": source.Python}},
		`"cobra" is not a language`: {Extensions: map[string]source.Language{".cb": "cobra"}},
		`test_patterns: "[a"`:       {TestPatterns: []string{"[a"}},
	} {
		if err := s.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
