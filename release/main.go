// Command release builds the archives of a release, their SBOM and their checksums.
// The same commit and the same Go give the same bytes. Run it at the top of the checkout:
//
//	go run ./release [flags]
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/ownproof/ownproof/internal/version"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

// release is one run. Its files are named without the version, so that a link to the latest release finds them.
type release struct {
	version string
	time    time.Time
	work    string
	modules map[string]module // of all platforms
}

func main() {
	out := flag.String("o", "dist", "write to `DIR`")
	number := flag.String("version", version.Number, "the `VERSION` that the programs report")
	platforms := flag.String("platforms", allPlatforms, "build for these `PLATFORMS`")
	flag.Parse()
	if err := run(*out, strings.TrimPrefix(*number, "v"), strings.Split(*platforms, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(out, number string, platforms []string) (err error) {
	if !semver.IsValid("v" + number) {
		return fmt.Errorf("%q is not a version such as %s", number, version.Number)
	}
	r := &release{version: number, modules: map[string]module{}}
	if r.time, err = sourceDate(); err != nil {
		return err
	}
	if r.work, err = os.MkdirTemp("", "ownproof-release-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.work)

	// This machine's build writes the completions and the SBOM.
	host, err := r.build(runtime.GOOS + "/" + runtime.GOARCH)
	if err != nil {
		return err
	}
	ownproof := filepath.Join(host, "ownproof")
	common, err := commonFiles(ownproof)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for _, platform := range platforms {
		name, data, err := r.archive(platform, common)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		files[name] = data
	}
	if files["ownproof.cdx.json"], err = r.sbom(ownproof); err != nil {
		return err
	}
	if files["install.sh"], err = os.ReadFile("install.sh"); err != nil {
		return err
	}
	return publish(out, files)
}

// sourceDate is SOURCE_DATE_EPOCH, or else the time of the commit.
func sourceDate() (time.Time, error) {
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch == "" {
		out, err := output(nil, "git", "log", "-1", "--no-show-signature", "--format=%ct")
		if err != nil {
			return time.Time{}, fmt.Errorf("outside a clone, set SOURCE_DATE_EPOCH: %w", err)
		}
		epoch = string(bytes.TrimSpace(out))
	}
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	return time.Unix(seconds, 0).UTC(), err
}

func output(env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w", cmd, err)
	}
	return out, err
}

// goFor runs the go command for a platform, with none of this machine's own build settings.
func goFor(platform string, args ...string) ([]byte, error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	return output([]string{
		"GOOS=" + goos, "GOARCH=" + goarch, "GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=", "GOWORK=off",
		"CGO_ENABLED=0", "GOFLAGS=-buildvcs=false -trimpath",
	}, "go", args...)
}

// build returns the folder that holds a platform's programs.
func (r *release) build(platform string) (string, error) {
	dir := filepath.Join(r.work, platform)
	_, err := goFor(platform, "build", "-o", dir+"/", "-ldflags=-s -w -X github.com/ownproof/ownproof/internal/version.Number="+r.version, "./cmd/...")
	return dir, err
}

func publish(out string, files map[string][]byte) error {
	var sums []byte
	err := os.MkdirAll(out, 0o755)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(files[name]), name)
		err = errors.Join(err, os.WriteFile(filepath.Join(out, name), files[name], 0o644))
	}
	fmt.Print(string(sums))
	return errors.Join(err, os.WriteFile(filepath.Join(out, "checksums.txt"), sums, 0o644))
}
