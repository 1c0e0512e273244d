//go:build linux || darwin

package store

import "syscall"

// checkSpace refuses to let Badger write to a nearly full disk. It maps sparse
// files, so running out of room would be a fatal signal and not an error.
func checkSpace(dir string) error {
	const needed = 4 * MaxEventSize
	var stat syscall.Statfs_t
	if syscall.Statfs(dir, &stat) == nil && stat.Blocks > 0 && stat.Bavail*uint64(stat.Bsize) < needed {
		return syscall.ENOSPC
	}
	return nil
}
