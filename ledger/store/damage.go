package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/ownproof/ownproof/checks"
)

// ErrDamaged marks a ledger that cannot be read or whose chain is broken.
var ErrDamaged = errors.New("the ledger is damaged")

// Reset is the body of a [KindReset] event.
type Reset struct {
	Reason string `json:"reason"`
	Folder string `json:"folder"` // where the earlier ledger is, inside the ledger's folder
}

func damagef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// machineFault returns what to do about err if the machine caused it, and not the ledger's content.
func machineFault(err error) (hint string) {
	// The texts are Windows's.
	for _, fault := range []struct {
		hint   string
		causes []error
	}{
		{"free some disk space, then try again", []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, errors.New("not enough space")}},
		{"make that folder writable for this user, then try again", []error{syscall.EROFS, syscall.EACCES, syscall.EPERM, errors.New("is denied")}},
		{"raise the limit on open files or memory, then try again", []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM}},
		{"check the disk that holds the repository, then try again", []error{syscall.EIO, syscall.ENODEV, errors.New("used by another process")}},
	} {
		for _, cause := range fault.causes {
			if strings.Contains(err.Error(), cause.Error()) { // Badger flattens its errors to text
				return fault.hint
			}
		}
	}
	return ""
}

// blame calls an error from Badger damage, unless the machine caused it.
func blame(err error) error {
	if err == nil || machineFault(err) != "" {
		return err
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return damagef("%s", line)
}

// explain gives err its verdict and the user's next step.
func (l *Ledger) explain(err error) error {
	if _, known := errors.AsType[*checks.Failure](err); known || err == nil {
		return err
	}
	if errors.Is(err, ErrDamaged) {
		return checks.Failf(checks.Unverified,
			"to keep it for inspection and start a new one, run `ownproof report --set-aside`", "%w", err)
	}
	return checks.Failf(checks.Error, machineFault(err), "cannot use the ledger in %s: %w", l.dir, err)
}

// SetAside moves the ledger to a folder of its own, which it returns, and
// starts a new one whose first event says so.
func (l *Ledger) SetAside(reason string) (folder string, err error) {
	unlock, err := l.lock()
	if err != nil {
		return "", l.explain(err)
	}
	defer unlock()
	folder, err = l.setAside(reason)
	return folder, l.explain(err)
}

func (l *Ledger) setAside(reason string) (string, error) {
	folder, err := os.MkdirTemp(l.dir, "damaged-"+time.Now().UTC().Format("20060102-150405-"))
	if err != nil {
		return "", err
	}
	// The journal goes last: a kill in between leaves damage that is found again.
	for _, part := range []string{l.witnessPath(), l.path(archiveName)} {
		if err := os.Rename(part, filepath.Join(folder, filepath.Base(part))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	old, err := os.ReadFile(l.path(journalName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	_, record, err := link(Event{}, Entry{
		Kind: KindReset, Summary: "the earlier ledger was set aside: " + reason,
		Body: Reset{Reason: reason, Folder: filepath.Base(folder)},
	})
	if err != nil {
		return "", err
	}
	next := &journal{path: l.path(journalName + ".new"), torn: true}
	if err := errors.Join(os.WriteFile(filepath.Join(folder, journalName), old, journalPerms), next.append(record, true)); err != nil {
		return "", err
	}
	return folder, os.Rename(next.path, l.path(journalName))
}

// replaceDamaged sets a damaged ledger aside and returns the error that reports it.
func (l *Ledger) replaceDamaged(damage error) error {
	folder, err := l.setAside(strings.TrimPrefix(damage.Error(), ErrDamaged.Error()+": "))
	if err != nil {
		return fmt.Errorf("%w, and cannot be set aside: %w", damage, err)
	}
	return checks.Failf(checks.Unverified,
		"run the command again; test runs and quizzes whose evidence was not pushed have to be repeated",
		"%w; it was moved to %s and a new one was started", damage, folder)
}
