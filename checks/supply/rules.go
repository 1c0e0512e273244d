package supply

import "github.com/ownproof/ownproof/checks"

// Rules lists what [Check] looks for.
func Rules() []checks.Rule {
	return []checks.Rule{hashChanged, sourceChanged, urlMismatch, leftRegistry, plainHTTP, hashLost, pinLost,
		installScript, lockMismatch, registryOverride, lookalike, submoduleMoved, substituted, unreadableFile}
}

const regenerate = "Restore the lockfile from the target branch and let the package manager update it"

var (
	hashChanged = checks.Rule{
		ID: "OWNPROOF-SUPPLY-001", Name: "hash-changed", Severity: checks.Critical,
		Summary: "A dependency keeps its version and gets another hash.",
		Why:     "A published version does not change, so the lockfile now accepts other content than was reviewed.",
		Fix:     regenerate + ". If the hash changes again, ask the publisher why.",
		Before:  "-  \"integrity\": \"sha512-v2kD…\"\n+  \"integrity\": \"sha512-9xQa…\"",
	}
	sourceChanged = checks.Rule{
		ID: "OWNPROOF-SUPPLY-002", Name: "source-changed", Severity: checks.High,
		Summary: "A dependency comes from another registry, host or repository.",
		Why:     "Whoever runs the new source decides what is installed under the familiar name.",
		Fix:     regenerate + " without a personal mirror, or name the registry in the project's settings.",
		Before:  `"resolved": "https://npm.example.net/ms/-/ms-2.1.3.tgz"`,
		After:   `"resolved": "https://registry.npmjs.org/ms/-/ms-2.1.3.tgz"`,
	}
	urlMismatch = checks.Rule{
		ID: "OWNPROOF-SUPPLY-003", Name: "url-names-another-package", Severity: checks.Critical,
		Summary: "A package is downloaded from a URL that names another package or version.",
		Why:     "The package manager installs what the URL gives, while every listing shows the name beside it.",
		Fix:     regenerate + ".",
		Before:  `"node_modules/ms": {"resolved": "https://registry.npmjs.org/other/-/other-1.0.0.tgz"}`,
		After:   `"node_modules/ms": {"resolved": "https://registry.npmjs.org/ms/-/ms-2.1.3.tgz"}`,
	}
	leftRegistry = checks.Rule{
		ID: "OWNPROOF-SUPPLY-004", Name: "left-registry", Severity: checks.High,
		Summary: "A dependency moves from a registry to git or an archive, or arrives from one unasked.",
		Why:     "Such code was never published: no advisory covers it, and its owner can replace it.",
		Fix:     "Use a published version. If the fork is needed, ask for it in the manifest by commit.",
		Before:  `"ms": "github:someone/ms"`,
		After:   `"ms": "^2.1.3"`,
	}
	plainHTTP = checks.Rule{
		ID: "OWNPROOF-SUPPLY-005", Name: "plain-http", Severity: checks.High,
		Summary: "A dependency or registry is reached without TLS.",
		Why:     "Anyone on the network path can read the credentials and, where there is no hash, replace the code.",
		Fix:     "Use an https or ssh address.",
		Before:  "--index-url http://pypi.example.com/simple",
		After:   "--index-url https://pypi.example.com/simple",
	}
	hashLost = checks.Rule{
		ID: "OWNPROOF-SUPPLY-006", Name: "hash-lost", Severity: checks.Medium,
		Summary: "A dependency loses its hash, or keeps only a weak one.",
		Why:     "Without a hash, an install accepts whatever the server sends.",
		Fix:     regenerate + ", with no installed packages in the way.",
		Before:  "flask==3.1.0",
		After:   "flask==3.1.0 --hash=sha256:d667…",
	}
	pinLost = checks.Rule{
		ID: "OWNPROOF-SUPPLY-007", Name: "pin-lost", Severity: checks.Medium,
		Summary: "A dependency that was pinned to a version, commit or digest no longer is.",
		Why:     "The next install may get code that nobody here has seen.",
		Fix:     "Pin it again, or keep the lockfile.",
		Before:  "flask>=3",
		After:   "flask==3.1.0",
	}
	installScript = checks.Rule{
		ID: "OWNPROOF-SUPPLY-008", Name: "new-install-script", Severity: checks.Medium,
		Summary: "A dependency or the project gains a script that runs on install.",
		Why:     "It runs with the rights and credentials of every developer and CI job, before any code is used.",
		Fix:     "Read the script before you merge, or install with scripts turned off.",
		Before:  `"node_modules/ms": {"version": "2.1.4", "hasInstallScript": true}`,
	}
	lockMismatch = checks.Rule{
		ID: "OWNPROOF-SUPPLY-009", Name: "manifest-disagrees", Severity: checks.Medium,
		Summary: "A manifest disagrees with its lockfile.",
		Why:     "Reviewers read the manifest, and installs follow the lockfile or resolve anew.",
		Fix:     "Run the package manager's install or lock command, and commit both files.",
		Before:  "package.json: \"ms\": \"^3.0.0\"\npackage-lock.json: ms 2.1.3",
		After:   "package.json: \"ms\": \"^3.0.0\"\npackage-lock.json: ms 3.0.0",
	}
	registryOverride = checks.Rule{
		ID: "OWNPROOF-SUPPLY-010", Name: "new-registry", Severity: checks.High,
		Summary: "A setting sends a package manager to a new registry.",
		Why:     "That registry can answer with its own code for every name that it may serve.",
		Fix:     "Keep a personal mirror in your user settings, and limit a private registry to its scope.",
		Before:  "registry=https://npm.example.com/",
		After:   "@example:registry=https://npm.example.com/",
	}
	lookalike = checks.Rule{
		ID: "OWNPROOF-SUPPLY-011", Name: "lookalike-name", Severity: checks.Medium,
		Summary: "A new direct dependency is one slip away from one that the project has.",
		Why:     "Malicious packages are published under the misspellings of popular ones.",
		Fix:     "Check the spelling, and who publishes it.",
		Before:  "requests==2.32.3\nreqeusts==1.0.0",
		After:   "requests==2.32.3",
	}
	submoduleMoved = checks.Rule{
		ID: "OWNPROOF-SUPPLY-012", Name: "submodule-moved", Severity: checks.High,
		Summary: "A submodule points at another repository.",
		Why:     "Every later update of the submodule takes code from the new owner.",
		Fix:     "Restore the URL, or have a maintainer confirm that the repository moved.",
		Before:  "-\turl = https://github.com/madler/zlib\n+\turl = https://github.com/someone/zlib",
	}
	substituted = checks.Rule{
		ID: "OWNPROOF-SUPPLY-013", Name: "package-substituted", Severity: checks.High,
		Summary: "An alias or replacement installs a different package under a name that the project uses.",
		Why:     "Code that imports the familiar name now runs another publisher's package.",
		Fix:     "Remove the alias, or state it in the manifest where reviewers see it.",
		Before:  `"node_modules/ms": {"name": "other", "version": "1.0.0"}`,
		After:   `"node_modules/ms": {"version": "2.1.3"}`,
	}
	unreadableFile = checks.Rule{
		ID: "OWNPROOF-SUPPLY-014", Name: "unreadable-lockfile", Severity: checks.High,
		Summary: "A lockfile is broken or holds a merge conflict.",
		Why:     "Nothing in it could be checked, and a package manager may still install from it.",
		Fix:     regenerate + ".",
		Before:  "<<<<<<< HEAD\n  \"version\": \"4.17.20\",\n=======\n  \"version\": \"4.17.21\",\n>>>>>>> main",
		After:   "  \"version\": \"4.17.21\",",
	}
)
