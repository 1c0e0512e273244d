package git

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// widen lets git write a whole blob without waiting for its reader. It only saves time, so a refusal is ignored.
func widen(pipe io.Reader) {
	if file, ok := pipe.(*os.File); ok {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, 1<<20)
	}
}
