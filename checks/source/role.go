package source

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// Role is the part that a file plays in a repository.
type Role string

// The roles.
const (
	RoleSource         Role = "source"         // programs, scripts, templates and migrations
	RoleInfrastructure Role = "infrastructure" // Terraform, container and cluster definitions
	RoleTest           Role = "test"           // tests, and the fixtures and helpers in their folders
	RoleDocs           Role = "docs"
	RoleManifest       Role = "manifest" // declares dependencies
	RoleLockfile       Role = "lockfile"
	RoleCI             Role = "ci"
	RoleConfig         Role = "config"
	RoleGenerated      Role = "generated"
	RoleVendored       Role = "vendored"
	RoleAsset          Role = "asset" // images, data and whatever is not recognised
)

// Settings adds to the built-in tables, and wins over them. The zero value
// changes nothing. A pattern is a glob with "**"; without a "/" it matches a
// file's name in any folder, and with a "/" at its end all that a folder holds.
type Settings struct {
	// Extensions maps ".ext" to a language; to "" for files that are not code.
	Extensions map[string]Language `toml:"extensions" json:"extensions"`
	// SourcePatterns is tried first, so it can take files back from the others.
	SourcePatterns    []string `toml:"source_patterns" json:"source_patterns"`
	TestPatterns      []string `toml:"test_patterns" json:"test_patterns"`
	GeneratedPatterns []string `toml:"generated_patterns" json:"generated_patterns"`
	VendoredPatterns  []string `toml:"vendored_patterns" json:"vendored_patterns"`
	DocsPatterns      []string `toml:"docs_patterns" json:"docs_patterns"`
}

// DefaultSettings returns the settings that leave the built-in tables alone.
func DefaultSettings() Settings { return Settings{} }

// Validate names the first setting that cannot be used.
func (s Settings) Validate() error {
	for _, ext := range slices.Sorted(maps.Keys(s.Extensions)) {
		if len(ext) < 2 || ext != strings.ToLower(path.Ext(ext)) {
			return fmt.Errorf("extensions: %q must be a dot and a lower-case ending, such as \".py\"", ext)
		}
		if l := s.Extensions[ext]; l != "" && l.role() == "" {
			return fmt.Errorf("extensions: %q is not a language; use one of %v", l, Languages())
		}
	}
	for _, p := range s.patterns() {
		if err := ValidatePatterns(p.globs); err != nil {
			return fmt.Errorf("%s_patterns: %w", p.role, err)
		}
	}
	return nil
}

// ValidatePatterns checks globs as [Settings] describes them.
func ValidatePatterns(patterns []string) error {
	for _, p := range patterns {
		if p == "" || !doublestar.ValidatePattern(p) {
			return fmt.Errorf("%q is not a glob, such as \"src/**/*.go\"", p)
		}
	}
	return nil
}

// Match reports whether file fits any of the patterns, as [Settings] describes them.
func Match(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool {
		if !strings.Contains(p, "/") {
			return doublestar.MatchUnvalidated(p, path.Base(file))
		}
		if strings.HasSuffix(p, "/") {
			p += "**"
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(strings.TrimPrefix(p, "./"), "/"), file)
	})
}

type rolePatterns struct {
	role  Role
	globs []string
}

func (s Settings) patterns() [5]rolePatterns {
	return [...]rolePatterns{
		{RoleSource, s.SourcePatterns}, {RoleVendored, s.VendoredPatterns}, {RoleGenerated, s.GeneratedPatterns},
		{RoleTest, s.TestPatterns}, {RoleDocs, s.DocsPatterns},
	}
}

// Language is [LanguageOf] with the configured extensions.
func (s Settings) Language(file string) Language {
	if l, set := s.Extensions[strings.ToLower(path.Ext(file))]; set {
		return l
	}
	return LanguageOf(file)
}

// ConfiguredRole returns the role that a configured pattern gives file, or "".
func (s Settings) ConfiguredRole(file string) Role {
	for _, p := range s.patterns() {
		if Match(p.globs, file) {
			return p.role
		}
	}
	return ""
}

// Role tells a file's part from its path alone.
func (s Settings) Role(file string) Role {
	if role := s.ConfiguredRole(file); role != "" {
		return role
	}
	if VendorRoot(file) != "" {
		return RoleVendored
	}
	role := s.WrittenRole(file)
	if role != RoleTest && role != RoleLockfile && isGenerated(strings.ToLower(file)) {
		return RoleGenerated
	}
	return role
}

// WrittenRole is the role that file has if its path is not believed when it says "generated" or "vendored".
func (s Settings) WrittenRole(file string) Role {
	lower := strings.ToLower(file)
	dir, name := path.Split(lower)
	ext := path.Ext(name)
	role := s.Language(file).role()
	switch {
	case isCI(lower, name, ext):
		return RoleCI
	case inFolder(dir, testFolders), role == RoleSource && isTestName(path.Base(file)), wordlist.Has(" .snap .golden .feature ", ext),
		role == RoleSource && inTestProject(dir), ext == ".rb" && inFolder(dir, " spec "):
		return RoleTest
	case wordlist.Has(lockfiles, name), ext == ".lock", ext == ".lockfile":
		return RoleLockfile
	case wordlist.Has(manifests, name), wordlist.Has(" .csproj .fsproj .vbproj .gemspec .cabal .podspec ", ext), isRequirements(dir, name, ext):
		return RoleManifest
	case role == RoleConfig && (inFolder(dir, infrastructureFolders) || hasAnyPrefix(name, infrastructurePrefixes)):
		return RoleInfrastructure
	case role == RoleConfig && inFolder(dir, " migrations migration migrate "):
		return RoleSource
	case role == RoleSource && isToolConfig(name):
		return RoleConfig
	case role == "" && (wordlist.Has(docExtensions, ext) || ext == "" && hasAnyPrefix(name, docPrefixes)),
		role != RoleInfrastructure && hasAnyPrefix(dir, "docs/ doc/ documentation/"):
		return RoleDocs
	case role != "":
		return role
	case strings.HasPrefix(name, "."), name == "codeowners":
		return RoleConfig
	}
	return RoleAsset
}

// Each list has a space before and after every name.
const (
	testFolders = " test tests __tests__ __test__ testdata test-data test_data __mocks__ __snapshots__ __fixtures__" +
		" e2e cypress androidtest integrationtest testfixtures integration-tests integration_tests unittests testsuite benches "
	vendorFolders         = " vendor vendored _vendor node_modules third_party third-party thirdparty 3rdparty bower_components site-packages pods "
	generatedFolders      = " dist generated __generated__ _generated .next .nuxt __pycache__ "
	infrastructureFolders = " k8s kubernetes helm charts kustomize terraform ansible cloudformation infra infrastructure deploy deployment deployments "
	docExtensions         = " .md .mdx .markdown .rst .adoc .asciidoc .txt .rdoc .org .tex .pod .1 .5 .8 "
	lockfiles             = " package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum go.work.sum packages.lock.json" +
		" package.resolved pylock.toml .terraform.lock.hcl "
	manifests = " package.json pnpm-workspace.yaml deno.json go.mod go.work cargo.toml pyproject.toml setup.cfg pipfile environment.yml" +
		" gemfile pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts libs.versions.toml build.sbt composer.json" +
		" mix.exs pubspec.yaml package.swift podfile packages.config directory.packages.props conanfile.txt vcpkg.json .gitmodules "
)

// Space-separated beginnings and endings of names.
const (
	docPrefixes            = "readme license licence copying changelog changes authors notice contributors"
	infrastructurePrefixes = "docker-compose. compose. serverless. kustomization. nginx. fly.toml"
	generatedSuffixes      = ".pb.go .pb.gw.go _pb2.py _pb2.pyi _pb2_grpc.py .pb.cc .pb.h _pb.js _pb.d.ts _pb.ts .min.js .min.css .js.map .css.map" +
		" _generated.go .gen.go _gen.go .generated.ts .gen.ts .generated.cs .g.cs .designer.cs .g.dart .freezed.dart"
)

// VendorRoot returns the outermost folder of file that by its name holds other people's code, or "".
func VendorRoot(file string) string {
	end := 0
	for part := range strings.SplitSeq(path.Dir(file), "/") {
		end += len(part)
		// "Pods" is CocoaPods' folder; "pods" is anybody's.
		if lower := strings.ToLower(part); wordlist.Has(vendorFolders, lower) && part != "pods" {
			return file[:end]
		}
		end++
	}
	return ""
}

func isGenerated(file string) bool {
	dir, name := path.Split(file)
	return inFolder(dir, generatedFolders) || hasAnySuffix(name, generatedSuffixes) || strings.HasPrefix(name, "zz_generated")
}

func isCI(file, name, ext string) bool {
	if ext == ".yml" || ext == ".yaml" {
		return hasAnyPrefix(file, ".github/workflows/ .github/actions/ .gitlab/ .circleci/ .buildkite/ .gitea/workflows/ .forgejo/workflows/ .woodpecker") ||
			hasAnyPrefix(name, ".gitlab-ci azure-pipelines bitbucket-pipelines. .travis. .drone. appveyor. .appveyor. cloudbuild. action.y")
	}
	return name == "jenkinsfile"
}

func isRequirements(dir, name, ext string) bool {
	return (ext == ".txt" || ext == ".in") &&
		(strings.Contains(name, "requirements") || strings.HasPrefix(name, "constraints") || inFolder(dir, " requirements "))
}

// isToolConfig knows the settings of linters, formatters and test runners that are written as programs.
func isToolConfig(name string) bool {
	return hasAnyPrefix(name, ".php-cs-fixer. .eslintrc. eslint.config. .prettierrc. prettier.config. stylelint.config. commitlint.config. .mocharc. "+
		"jest.config. vitest.config. vitest.workspace. playwright.config. cypress.config. karma.conf. tailwind.config. postcss.config.")
}

func isTestName(name string) bool {
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	switch ext {
	case ".go":
		return strings.HasSuffix(stem, "_test")
	case ".java", ".kt", ".scala", ".groovy", ".cs", ".php", ".swift", ".m", ".fs":
		return hasAnySuffix(stem, "Test Tests TestCase") && !wordlist.Has(" Test ABTest ", stem)
	case ".bats":
		return true
	}
	return strings.HasPrefix(stem, "test_") || stem == "conftest" || stem == "tests" ||
		hasAnySuffix(stem, "_test _tests _spec _unittest .test .spec .test-d .cy .e2e .e2e-spec .bench")
}

// inTestProject knows folders such as "Shop.Tests" and "jvmTest".
func inTestProject(dir string) bool {
	for part := range strings.SplitSeq(dir, "/") {
		if hasAnySuffix(part, ".test .tests .unittests .integrationtests .specs commontest jvmtest") || strings.HasPrefix(part, "__tests_") {
			return true
		}
	}
	return false
}

func inFolder(dir, folders string) bool {
	for part := range strings.SplitSeq(dir, "/") {
		if wordlist.Has(folders, part) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(s, prefixes string) bool { return hasAny(s, prefixes, strings.HasPrefix) }
func hasAnySuffix(s, suffixes string) bool { return hasAny(s, suffixes, strings.HasSuffix) }

func hasAny(s, parts string, has func(s, part string) bool) bool {
	for part := range strings.SplitSeq(parts, " ") {
		if has(s, part) {
			return true
		}
	}
	return false
}
